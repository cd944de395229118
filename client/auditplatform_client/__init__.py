"""Streams a trainer's rollouts to auditplatform, and waits at its gates."""

from auditplatform_client.client import Client
from auditplatform_client.server import Refused, Unreachable

__all__ = ["Client", "Refused", "Unreachable"]
