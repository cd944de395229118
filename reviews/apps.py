from django.apps import AppConfig


class ReviewsConfig(AppConfig):
    name = "reviews"

    def ready(self) -> None:
        from reviews.actions import priority, removal  # noqa: F401  (connects their receivers)
