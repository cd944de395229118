from django.apps import AppConfig


class LifecycleConfig(AppConfig):
    name = "lifecycle"

    def ready(self) -> None:
        from lifecycle.bugs import filing  # noqa: F401
        from lifecycle.portfolio import receivers as portfolio_receivers  # noqa: F401
        from lifecycle.stages import receivers  # noqa: F401  (connects them)
