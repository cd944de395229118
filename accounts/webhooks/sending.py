"""One signed request, as the Standard Webhooks specification describes it (standardwebhooks.com)."""

import asyncio
import base64
import hmac
import secrets
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import httpx

SECRET_PREFIX = "whsec_"
SECONDS = 5.0  # For the whole exchange.


def new_secret() -> str:
    return SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def signature(secret: str, message_id: str, timestamp: int, body: bytes) -> str:
    key = base64.b64decode(secret.removeprefix(SECRET_PREFIX))
    digest = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(digest).decode()}"


def send(address: str, secret: str, message_id: str, body: bytes) -> str:
    """What went wrong, or nothing. The receiver's own words are never read."""
    now = int(time.time())
    headers = {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(now),
        "webhook-signature": signature(secret, message_id, now, body),
    }
    try:
        # Only cancelling bounds the exchange with a server that drips its answer. The caller's thread may have a loop.
        with ThreadPoolExecutor(1) as thread:
            status = thread.submit(asyncio.run, asyncio.wait_for(_post(address, headers, body), SECONDS)).result()
    except TimeoutError:
        return "The receiver took too long."
    except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError):
        return "The receiver could not be reached."
    if 300 <= status < 400:
        return f"The receiver answered {status}, a redirect, which is never followed."
    return "" if 200 <= status < 300 else f"The receiver answered {status}."


async def _post(address: str, headers: dict[str, str], body: bytes) -> int:
    async with (
        httpx.AsyncClient(trust_env=False, follow_redirects=False, timeout=None, verify=_trust()) as client,
        client.stream("POST", address, content=body, headers=headers) as response,
    ):
        return response.status_code


_trust = cache(ssl.create_default_context)
