"""One call to the API, and the ways in which it can fail."""

from __future__ import annotations

import http.client
import json
import time
import urllib.error
import urllib.parse
import urllib.request
from typing import Any

# Any other status, or one of these in words that are not the API's, may be a proxy's while the server restarts.
REFUSALS = (400, 401, 403, 404, 409)
TOO_LARGE, TOO_MANY = 413, 429
USUAL_WAIT, LONGEST_WAIT = 5, 300  # Seconds, for a Retry-After that is missing or absurd.


class CallFailed(Exception):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Unreachable(CallFailed):
    """No usable answer came. The same call may work later."""


class Throttled(Unreachable):
    """The server is there, and has asked for a pause. Until it is over, calls fail without being sent."""

    def __init__(self, url: str) -> None:
        super().__init__(f"{url} had too many calls, and has asked for a pause.", TOO_MANY)


class Refused(CallFailed):
    """The server understood, and said no: the token, the environment or the input is wrong."""


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would take the token to another address, and turn a POST into a GET that seems to succeed."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


class Server:
    def __init__(self, url: str, token: str, timeout: float) -> None:
        parts = urllib.parse.urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username or parts.query:
            raise ValueError("Give the site's address, such as https://audit.example.org, as url or AUDITPLATFORM_URL.")
        token = token.strip()
        if not (token.isascii() and token.isalnum()):
            raise ValueError("Give a token from the site's API page, as token or AUDITPLATFORM_TOKEN.")
        self.url = f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/').removesuffix('/api/v1')}"
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._timeout = timeout
        self._opener = urllib.request.build_opener(_NoRedirects)
        self._paused_until = 0.0

    def call(self, path: str, body: bytes | None = None, *, expect: str | None = None) -> dict[str, Any]:
        """A POST if there is a body. An answer without the key `expect` is not the API's, whatever its status."""
        if time.monotonic() < self._paused_until:
            raise Throttled(self.url)
        request = urllib.request.Request(f"{self.url}/api/v1/{path}", body, self._headers)
        try:
            try:
                response = self._opener.open(request, timeout=self._timeout)
            except urllib.error.HTTPError as error:
                response = error
            with response:
                status, answer = response.status, _object_in(response.read())
        except (OSError, http.client.HTTPException) as error:
            raise Unreachable(f"{self.url} cannot be reached: {getattr(error, 'reason', error)}.") from error
        if 200 <= status < 300 and answer is not None and (expect is None or expect in answer):
            return answer
        if status == TOO_MANY:
            self._paused_until = time.monotonic() + _seconds_in(response.headers.get("Retry-After", ""))
            raise Throttled(self.url)
        if status == TOO_LARGE:
            raise Refused("This is too large for the server, or for a proxy in front of it.", status)
        if status in REFUSALS and answer:
            raise Refused(_reason(status, answer), status)
        if 300 <= status < 400:
            target = response.headers.get("Location")
            raise Unreachable(f"{self.url} redirects to {target!r}, which is not followed. Check the address.", status)
        raise Unreachable(f"{self.url} gave no answer of the API's (HTTP {status}).", status)

    def is_cleared(self, environment: str) -> bool:
        query = urllib.parse.urlencode({"environment": environment})
        return self.call(f"cleared/?{query}", expect="cleared")["cleared"] is True


def _seconds_in(retry_after: str) -> float:
    return min(float(retry_after), LONGEST_WAIT) if retry_after.strip().isdecimal() else USUAL_WAIT


def _object_in(body: bytes) -> dict[str, Any] | None:
    try:
        answer = json.loads(body)
    except ValueError:
        return None
    return answer if isinstance(answer, dict) else None


def _reason(status: int, answer: dict[str, Any]) -> str:
    if status == 404:
        return "The server has no such environment or run, or the token does not cover it."
    return str(answer.get("detail") or json.dumps(answer, ensure_ascii=False))
