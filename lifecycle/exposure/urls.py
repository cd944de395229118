from django.urls import path

from lifecycle.exposure.views import conflicts, overview

urlpatterns = [
    path("portfolio/access/", overview.matrix, name="exposure"),
    path("portfolio/access/limits/", overview.limits, name="exposure-limits"),
    path("portfolio/access/<uuid:public_id>/accept/", overview.accept, name="accept-exposure"),
    path("environments/<uuid:public_id>/grants/conflicts/", conflicts.conflicts, name="environment-conflicts"),
]
