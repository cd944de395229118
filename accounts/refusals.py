"""Showing the reason that an action gave for refusing. In both, the code after the block runs on a refusal."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.forms import BaseForm
from django.http import HttpRequest


@contextmanager
def refusals_on(form: BaseForm, field: str | None = None) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        for reason in error.messages:
            form.add_error(field, reason)


@contextmanager
def refusals_as_messages(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
