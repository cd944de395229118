from django.urls import path

from auditplatform.operations import views

urlpatterns = [
    path("health/", views.site_health, name="site-health"),
    path("metrics", views.metrics, name="metrics"),
]
