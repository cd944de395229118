"""Secrets that must be read back, kept so that a copy of the database alone does not give them away."""

import base64
import hmac
from typing import TYPE_CHECKING

from django.conf import settings

if TYPE_CHECKING:
    from cryptography.fernet import MultiFernet


class LostKey(Exception):
    def __init__(self) -> None:
        super().__init__(
            "This secret was stored under another SECRET_KEY. "
            "Put the earlier key in SECRET_KEY_FALLBACKS, or enter the secret again."
        )


def keys_for(purpose: str) -> list[bytes]:
    """The present key, and then the earlier ones. Each purpose has its own."""
    secrets = [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]
    return [hmac.digest(secret.encode(), f"auditplatform.{purpose}".encode(), "sha256") for secret in secrets]


def seal(text: str) -> str:
    """Nothing stays nothing, so that a column still shows whether it holds a secret."""
    return _cipher().encrypt(text.encode()).decode() if text else ""


def unseal(text: str) -> str:
    from cryptography.fernet import InvalidToken

    try:
        return _cipher().decrypt(text.encode()).decode() if text else ""
    except InvalidToken:
        raise LostKey from None


def _cipher() -> "MultiFernet":
    from cryptography.fernet import Fernet, MultiFernet  # Most processes never need it.

    return MultiFernet([Fernet(base64.urlsafe_b64encode(key)) for key in keys_for("secrets")])
