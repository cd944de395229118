"""Logs and metrics."""

import os

from auditplatform.settings.host import PRODUCTION

# Unset, /metrics answers nobody.
METRICS_TOKEN = os.environ.get("METRICS_TOKEN", "")

LOGGING_CONFIG = "auditplatform.operations.logs.configure"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "auditplatform.operations.logs.DiscreetFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": (os.environ.get("LOG_LEVEL") or "WARNING").upper()},
    "loggers": {
        # Naming a logger takes away its own handlers, which would print whole paths and exceptions.
        "django": {"level": "NOTSET"},
        "django.request": {"level": "ERROR"},
        "gunicorn.error": {"propagate": True},
        "gunicorn.access": {"propagate": False},
        # A log that is kept elsewhere then vouches for the audit trail.
        "accounts.trail.chain": {"level": "INFO" if PRODUCTION else "NOTSET"},
    },
}
