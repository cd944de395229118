import os
import runpy

import pytest
from django.core.exceptions import ImproperlyConfigured

from auditplatform.settings import api, host, jobs, signin
from tests.deployment.lab import DOT_ENV, HOST

SOUND = {**DOT_ENV, "AUDITPLATFORM_PRODUCTION": "1", "DATABASE_URL": "postgresql:///lab", "REDIS_URL": "redis://redis"}


@pytest.fixture
def settings_with(monkeypatch):
    def load(**changes):
        with monkeypatch.context() as patch:
            patch.setattr(os, "environ", {**SOUND, **changes})
            return runpy.run_path(host.__file__)

    return load


@pytest.mark.parametrize(
    ("name", "value", "complaint"),
    [
        ("SECRET_KEY", "", "SECRET_KEY is not set"),
        ("SECRET_KEY", " " * 60, "SECRET_KEY is not set"),
        ("SECRET_KEY", "correct-horse-battery", "SECRET_KEY is too easy to guess"),
        ("SECRET_KEY", "changeme" * 8, "SECRET_KEY is too easy to guess"),
        ("SECRET_KEY", "django-insecure-" + DOT_ENV["SECRET_KEY"], "SECRET_KEY is too easy to guess"),
        ("PUBLIC_URL", "", "PUBLIC_URL must be"),
        ("PUBLIC_URL", HOST, "PUBLIC_URL must be"),
        ("PUBLIC_URL", f"http://{HOST}", "PUBLIC_URL must be"),
        ("PUBLIC_URL", f"https://{HOST}/audits", "PUBLIC_URL must be"),
        ("PUBLIC_URL", "https://[", "PUBLIC_URL must be"),
        ("DATABASE_URL", "", "DATABASE_URL is not set"),
        ("REDIS_URL", "", "REDIS_URL is not set"),
        ("TRUSTED_PROXIES", "nginx", "TRUSTED_PROXIES must be the number"),
        ("AUDITPLATFORM_DEMO", "1", "does not run in production"),
    ],
)
def test_production_refuses(settings_with, name, value, complaint):
    with pytest.raises(ImproperlyConfigured, match=complaint) as refusal:
        settings_with(**{name: value})
    assert name != "SECRET_KEY" or not value.strip() or value not in str(refusal.value)


@pytest.mark.parametrize(
    ("changes", "is_https", "proxies"),
    [
        ({}, True, 1),
        ({"AUDITPLATFORM_PRODUCTION": "true", "TRUSTED_PROXIES": "2"}, True, 2),
        ({"PUBLIC_URL": "http://localhost:8000"}, False, 0),
        ({"AUDITPLATFORM_PRODUCTION": ""}, False, 0),
    ],
)
def test_a_proxy_is_believed_only_where_there_is_one(settings_with, changes, is_https, proxies):
    loaded = settings_with(**changes)
    assert ("SECURE_PROXY_SSL_HEADER" in loaded, loaded["TRUSTED_PROXIES"]) == (is_https, proxies)


def test_the_public_address_is_all_that_needs_saying(settings_with):
    loaded = settings_with(PUBLIC_URL="https://Audit.example.org:8443/", ALLOWED_HOSTS="web, other")

    assert loaded["ALLOWED_HOSTS"] == ["localhost", "127.0.0.1", "[::1]", HOST, "web", "other"]
    assert loaded["CSRF_TRUSTED_ORIGINS"] == [f"https://{HOST}:8443"]


@pytest.mark.parametrize(
    ("module", "name"),
    [
        (jobs, "AUDITPLATFORM_SWEEP_SECONDS"),
        (api, "AUDITPLATFORM_TRAINER_CALLS_A_MINUTE"),
        (api, "AUDITPLATFORM_RESEARCHER_CALLS_A_MINUTE"),
        (signin, "IDLE_SIGN_OUT_MINUTES"),
    ],
)
def test_a_setting_that_is_no_number_is_named(monkeypatch, module, name):
    monkeypatch.setenv(name, "10s")
    with pytest.raises(ImproperlyConfigured, match=f"{name} must be a whole number"):
        runpy.run_path(module.__file__)
