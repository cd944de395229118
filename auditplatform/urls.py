from django.urls import include, path

from auditplatform import home, views

urlpatterns = [
    # First, since patterns are tried in order and these are used most.
    path("", include("reviews.urls")),
    path("", home.home, name="home"),
    path("healthz", views.healthz, name="healthz"),
    path("api/v1/", include("auditplatform.api_urls")),
    path("", include("auditplatform.operations.urls")),
    path("", include("accounts.signin.urls")),
    path("", include("accounts.urls")),
    path("", include("accounts.notifications.urls")),
    path("", include("accounts.vetting.urls")),
    path("", include("scopes.urls")),
    path("", include("rollouts.urls")),
    path("", include("rollouts.monitoring.urls")),
    path("", include("curriculum.course.urls")),
    path("", include("curriculum.exam.urls")),
    path("", include("findings.urls")),
    path("", include("lifecycle.urls")),
]

handler500 = "auditplatform.outage.server_error"
