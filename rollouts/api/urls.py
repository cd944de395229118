from django.urls import path

from rollouts.api import scans, views

urlpatterns = [
    path("runs/", views.Runs.as_view(), name="api-runs"),
    path("rollouts/", views.Rollouts.as_view(), name="api-rollouts"),
    path("rollouts/<uuid:public_id>/", views.OneRollout.as_view(), name="api-rollout"),
    path("scans/", scans.Scans.as_view(), name="api-scans"),
]
