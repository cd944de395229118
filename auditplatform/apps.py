from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "auditplatform"

    def ready(self) -> None:
        # Binds every app's shared tasks to our broker, in web processes too.
        from auditplatform import celery  # noqa: F401
