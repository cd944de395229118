"""Settings that are numbers."""

import os

from django.core.exceptions import ImproperlyConfigured


def whole_number(name: str, default: int, meaning: str) -> int:
    written = os.environ.get(name) or str(default)
    if not written.isdecimal():
        raise ImproperlyConfigured(f"{name} must be {meaning}.")
    return int(written)
