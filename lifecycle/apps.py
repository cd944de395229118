from importlib import import_module

from django.apps import AppConfig


class LifecycleConfig(AppConfig):
    name = "lifecycle"

    def ready(self) -> None:
        for subject in ("bugs", "portfolio", "stages"):
            import_module(f"lifecycle.{subject}.receivers")  # Connects them.
