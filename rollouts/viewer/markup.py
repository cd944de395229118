"""Draws a transcript's parts. With Jinja, since Django's templates take ten times as long over so many small pieces."""

from functools import cache
from typing import Any

from django.conf import settings
from django.template.defaultfilters import pluralize
from django.utils.safestring import SafeString
from jinja2 import Environment, FileSystemLoader, StrictUndefined


def draw(part: str, *arguments: Any) -> SafeString:
    """`part` names a macro of parts.jinja."""
    return SafeString(getattr(_macros(), part)(*arguments))


@cache
def _macros() -> object:
    folder = FileSystemLoader(settings.ASSETS / "templates/rollouts/viewer")
    jinja = Environment(loader=folder, autoescape=True, undefined=StrictUndefined)
    jinja.filters |= {"intcomma": "{:,}".format, "pluralize": pluralize}
    return jinja.get_template("parts.jinja").module
