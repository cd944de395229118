from django.urls import path

from lifecycle.exposure import conflicts, views

urlpatterns = [
    path("portfolio/access/", views.matrix, name="exposure"),
    path("portfolio/access/limits/", views.limits, name="exposure-limits"),
    path("portfolio/access/<uuid:public_id>/accept/", views.accept, name="accept-exposure"),
    path("environments/<uuid:public_id>/grants/conflicts/", conflicts.conflicts, name="environment-conflicts"),
]
