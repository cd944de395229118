from django.apps import AppConfig


class ScopesConfig(AppConfig):
    name = "scopes"

    def ready(self) -> None:
        from scopes import receivers  # noqa: F401  (connects them)
