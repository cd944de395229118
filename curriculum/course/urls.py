from django.urls import path

from curriculum.course import views

urlpatterns = [
    path("course/", views.overview, name="course"),
    path("course/lessons/<slug:key>/", views.lesson, name="lesson"),
    path("course/refresher/<uuid:public_id>/", views.overview, name="refresher"),
    path("course/refresher/<uuid:public_id>/<slug:key>/", views.lesson, name="refresher-lesson"),
]
