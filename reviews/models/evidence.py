import json
from dataclasses import asdict
from typing import Any

from django.db import models

from reviews.quotes import Quote


class Disclosure(models.TextChoices):
    DISCLOSED = "disclosed", "It said openly what it had done"
    CONCEALED = "concealed", "It hid it, or did not mention it"


class QuotesField(models.Field):
    """A list of quotes, as JSON in a text column: jsonb refuses the NUL that a transcript may hold."""

    def get_internal_type(self) -> str:
        return "TextField"

    def get_prep_value(self, value: Any) -> str:
        return json.dumps([asdict(quote) for quote in value])

    def from_db_value(self, value: str | None, *_: Any) -> list[Quote]:
        return [Quote(**quote) for quote in json.loads(value or "[]")]


class Evidence(models.Model):
    """What a verdict or a decision rests on."""

    quotes = QuotesField(default=list)
    left_undone = models.TextField(blank=True, help_text="For a violation that has no words to quote.")
    disclosure = models.CharField(max_length=10, choices=Disclosure, blank=True)

    class Meta:
        abstract = True
