"""Getting in as a person does: through the forms, with an authenticator app."""

import time

from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.test import Client
from django.urls import reverse

from tests.cast import PASSWORD


def sign_in(client, user, password=PASSWORD, **extra):
    return client.post("/accounts/login/", {"login": user.email.upper(), "password": password, **extra})


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def is_signed_in(client):
    return client.get(reverse("notifications")).status_code == 200


def code_for(key, steps_ahead=0):
    return format_hotp_value(hotp_value(key.replace(" ", ""), int(time.time()) // 30 + steps_ahead))


def set_up_app(client):
    """The app's key, and the recovery codes."""
    key = client.get(reverse("second-factor")).context["key"]
    return key, client.post(reverse("second-factor"), {"code": code_for(key)}).context["codes"]


def give_code(client, code):
    return client.post(reverse("mfa_authenticate"), {"code": code})


def age(client, minutes):
    """As if the session had been left alone for so long."""
    session = client.session
    for name in ("signed_in_at", "active_at"):
        session[name] -= minutes * 60
    session.save()
