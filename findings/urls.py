from django.urls import include, path

urlpatterns = [
    path("", include(f"findings.{subject}.urls"))
    for subject in ("runs", "audits", "rollback", "gates", "report", "register")
]
