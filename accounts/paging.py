from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest


def requested_page(request: HttpRequest, rows: Any, size: int, parameter: str = "page") -> "Page[Any]":
    """A number that is out of range gives the last page, and anything else that is odd the first."""
    return Paginator(rows, size).get_page(request.GET.get(parameter))
