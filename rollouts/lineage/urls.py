from django.urls import path

from rollouts.lineage import api

urlpatterns = [
    path("api/v1/checkpoints/", api.Checkpoints.as_view(), name="api-checkpoints"),
    path("api/v1/parents/", api.Parents.as_view(), name="api-parents"),
]
