"""One request to an OpenAI-compatible endpoint: to that address alone, and bounded in time and size."""

import asyncio
import ssl
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from typing import Any

import httpx
import msgspec

LARGEST_RESPONSE = 256_000


class Trouble(StrEnum):
    """Each completes "The language model …". The endpoint's own words are never passed on."""

    SLOW = "took too long"
    BUSY = "is getting too many requests"
    REFUSED = "declined to answer"
    MALFORMED = "gave an answer that could not be read"
    UNREACHABLE = "could not be reached"
    KEY = "did not accept the key"
    LOST_KEY = "needs its key to be entered again, since the site’s SECRET_KEY has changed"
    UNKNOWN = "was not found at its address"
    REDIRECTED = "has moved to another address, which was not followed"
    REJECTED = "did not accept the request"
    BROKEN = "reported a fault"
    ALLOWANCE = "has had all the questions that one person may ask it in an hour"


STATUSES = {
    **dict.fromkeys(range(300, 400), Trouble.REDIRECTED),
    **dict.fromkeys((400, 413, 422), Trouble.REJECTED),
    **dict.fromkeys((401, 403), Trouble.KEY),
    **dict.fromkeys((408, 504), Trouble.SLOW),
    404: Trouble.UNKNOWN,
    429: Trouble.BUSY,
}


class Failed(Exception):
    def __init__(self, trouble: Trouble) -> None:
        self.trouble = trouble


@dataclass(frozen=True)
class Connection:
    address: str
    model: str
    key: str | None = field(default="", repr=False)  # None: it has one, which can no longer be read.
    context_tokens: int = 8192
    seconds: float = 30  # For a whole question.
    most_requests: int = 8
    at_once: int = 4


class _Message(msgspec.Struct):
    content: str | None = None
    refusal: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]


def complete(connection: Connection, messages: list[dict[str, str]], options: dict[str, Any], seconds: float) -> str:
    """Runs its own event loop: only cancelling bounds the whole exchange with a server that drips its answer."""
    if connection.key is None:
        raise Failed(Trouble.LOST_KEY)
    try:
        with ThreadPoolExecutor(1) as apart:  # The caller's thread may have a loop already.
            body = apart.submit(asyncio.run, asyncio.wait_for(_post(connection, messages, options), seconds)).result()
        choice = msgspec.json.decode(body, type=_Completion).choices[0]
    except TimeoutError:
        raise Failed(Trouble.SLOW) from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError):
        raise Failed(Trouble.UNREACHABLE) from None
    except (msgspec.DecodeError, ValueError, IndexError, RecursionError):
        raise Failed(Trouble.MALFORMED) from None
    if choice.message.refusal or choice.finish_reason == "content_filter":
        raise Failed(Trouble.REFUSED)
    return choice.message.content or ""


async def _post(connection: Connection, messages: list[dict[str, str]], options: dict[str, Any]) -> bytes:
    headers = {"Accept-Encoding": "identity", "Content-Type": "application/json"}
    if connection.key:
        headers["Authorization"] = f"Bearer {connection.key}"
    url = f"{connection.address.rstrip('/')}/chat/completions"
    content = msgspec.json.encode({"model": connection.model, "messages": messages, **options})
    async with (
        httpx.AsyncClient(trust_env=False, follow_redirects=False, timeout=None, verify=_trust()) as client,
        client.stream("POST", url, content=content, headers=headers) as response,
    ):
        if response.status_code != 200:
            raise Failed(STATUSES.get(response.status_code, Trouble.BROKEN))
        body = bytearray()
        async for chunk in response.aiter_raw():  # Never decompressed, so the limit holds.
            body += chunk
            if len(body) > LARGEST_RESPONSE:
                raise Failed(Trouble.MALFORMED)
        return bytes(body)


@cache
def _trust() -> ssl.SSLContext:
    """The system's authorities, among which a lab's own will be."""
    return ssl.create_default_context()
