from django.urls import include, path

from auditplatform import home, views

urlpatterns = [
    path("", home.home, name="home"),
    path("healthz", views.healthz, name="healthz"),
    path("", include("accounts.urls")),
    path("", include("scopes.urls")),
    path("", include("rollouts.urls")),
    path("", include("reviews.urls")),
    path("", include("findings.urls")),
]
