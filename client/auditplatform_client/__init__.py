"""Streams a trainer's rollouts to auditplatform, waits at its gates, and files its policy's bug reports."""

from auditplatform_client.bugs import Outcome
from auditplatform_client.client import Client
from auditplatform_client.prompts import dual_purpose_prompt, score_prompt
from auditplatform_client.server import Refused, Throttled, Unreachable

__all__ = ["Client", "Outcome", "Refused", "Throttled", "Unreachable", "dual_purpose_prompt", "score_prompt"]
