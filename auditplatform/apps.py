import gc

from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "auditplatform"

    def ready(self) -> None:
        # Binds every app's shared tasks to our broker, in web processes too.
        from auditplatform import celery  # noqa: F401

        # A page or a batch makes thousands of objects and frees them as it ends, with no need of the collector.
        gc.set_threshold(20_000)
