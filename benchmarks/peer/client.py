"""The one HTTP client that drives both products."""

import http.client
import time
from collections.abc import Mapping
from http.cookies import SimpleCookie
from typing import NamedTuple
from urllib.parse import urlencode

from auditplatform.local.site import HOST

KEPT_ALIVE_SECONDS = 1  # gunicorn hangs up after two.


class Reply(NamedTuple):
    body: bytes
    location: str
    seconds: float


class Client:
    """One person's connection and cookies. It follows no redirect, and any status but the expected one is an error."""

    def __init__(self, port: int, cookies: Mapping[str, str] | None = None, authorization: str = "") -> None:
        self.connection = http.client.HTTPConnection(HOST, port, timeout=300)
        self.cookies = dict(cookies or {})
        self.headers = {"Authorization": authorization} if authorization else {}
        self.used_at = 0.0

    def get(self, path: str, expect: int = 200) -> Reply:
        return self._ask("GET", path, None, {}, expect)

    def post_json(self, path: str, body: bytes, expect: int = 200) -> Reply:
        return self._ask("POST", path, body, {"Content-Type": "application/json"}, expect)

    def post_form(self, path: str, fields: Mapping[str, object], expect: int = 302) -> Reply:
        headers = {"Content-Type": "application/x-www-form-urlencoded", "X-CSRFToken": self.cookies["csrftoken"]}
        return self._ask("POST", path, urlencode(fields).encode(), headers, expect)

    def _ask(self, method: str, path: str, body: bytes | None, headers: dict[str, str], expect: int) -> Reply:
        headers |= self.headers
        if self.cookies:
            headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        started = time.perf_counter()
        if started - self.used_at > KEPT_ALIVE_SECONDS:
            self.connection.close()
        self.connection.request(method, path, body, headers)
        response = self.connection.getresponse()
        content = response.read()
        self.used_at = time.perf_counter()
        if response.status != expect:
            raise RuntimeError(f"{method} {path} answered {response.status}, not {expect}: {content[:300]!r}")
        for header in response.headers.get_all("Set-Cookie", []):
            self.cookies |= {name: cookie.value for name, cookie in SimpleCookie(header).items()}
        return Reply(content, response.headers.get("Location", ""), self.used_at - started)
