from django.urls import path

from findings.runs import views

urlpatterns = [
    path("environments/<uuid:public_id>/", views.environment_page, name="environment"),
    path("runs/<uuid:public_id>/", views.run_page, name="run"),
    path("runs/<uuid:public_id>/compare/", views.compare_page, name="run-compare"),
]
