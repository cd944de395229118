from django.urls import include, path

urlpatterns = [path("", include(f"lifecycle.{subject}.urls")) for subject in ("stages", "changes")]
