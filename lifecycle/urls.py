from django.urls import include, path

SUBJECTS = ("stages", "changes", "exchange", "redteam", "portfolio", "exposure", "bugs")

urlpatterns = [path("", include(f"lifecycle.{subject}.urls")) for subject in SUBJECTS]
