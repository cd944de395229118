from dataclasses import dataclass

from django.contrib.humanize.templatetags.humanize import intcomma
from django.template.defaultfilters import pluralize


@dataclass(frozen=True)
class Step:
    title: str
    detail: str
    action: str = ""
    url: str = ""
    urgent: bool = False


def count(number: int, noun: str) -> str:
    return f"{intcomma(number)} {noun}{pluralize(number)}"
