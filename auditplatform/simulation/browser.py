"""A browser without scripts: it keeps cookies, follows redirects, and sends a form as its page filled it in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html.parser import HTMLParser

import httpx

SIGN_IN = "/accounts/login/"

Answers = Mapping[str, str | Sequence[str]]
Files = Mapping[str, tuple[str, bytes]]  # By field: the file's name and content.


class Unexpected(Exception):
    """The page is not one that a person could go on from."""


@dataclass
class Form:
    action: httpx.URL
    values: dict[str, list[str]] = field(default_factory=dict)  # What is sent if nothing is touched.
    choices: dict[str, list[str]] = field(default_factory=dict)  # Every control's name, with any options it has.


class Page(HTMLParser):
    def __init__(self, response: httpx.Response) -> None:
        super().__init__()
        self.url, self.status, self.html = response.url, response.status_code, response.text
        self.forms: list[Form] = []
        self.links: list[httpx.URL] = []
        self.has_errors = False
        self._form: Form | None = None
        self._select = self._textarea = ""
        self.feed(self.html)

    def form_with(self, control: str, *, without: str = "") -> Form | None:
        return next((form for form in self.forms if control in form.choices and without not in form.choices), None)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        self.has_errors |= "error-summary" in given.get("class", "").split()
        if tag == "a" and "href" in given:
            self.links.append(self.url.join(given["href"]))
        elif tag == "form":
            self._form = Form(self.url.join(given.get("action", "")))
            self.forms.append(self._form)
        elif self._form and "disabled" not in given:
            self._add_control(self._form, tag, given)

    def _add_control(self, form: Form, tag: str, given: dict[str, str]) -> None:
        name, value, kind = given.get("name", ""), given.get("value", ""), given.get("type")
        if tag == "option" and self._select:
            form.choices[self._select].append(value)
            if "selected" in given or self._select not in form.values:
                form.values[self._select] = [value]
        if not name or tag not in ("input", "select", "textarea"):
            return
        options = form.choices.setdefault(name, [])
        if tag == "select":
            self._select = name
        elif tag == "textarea":
            self._textarea, form.values[name] = name, [""]
        elif kind in ("radio", "checkbox"):
            options.append(given.get("value", "on"))
            if "checked" in given:
                form.values.setdefault(name, []).append(options[-1])
        elif kind not in ("file", "submit"):
            form.values.setdefault(name, []).append(value)

    def handle_data(self, data: str) -> None:
        if self._form and self._textarea:
            typed = self._form.values[self._textarea]
            typed[0] += data if typed[0] else data.removeprefix("\n")

    def handle_endtag(self, tag: str) -> None:
        if tag == "form":
            self._form = None
        elif tag in ("select", "textarea"):
            self._select = self._textarea = ""


class Browser:
    """One person's. It talks to one site, and never through a proxy."""

    def __init__(self, site: str, *, timeout: float = 60, transport: httpx.BaseTransport | None = None) -> None:
        self.client = httpx.Client(base_url=site, timeout=timeout, transport=transport, trust_env=False)

    def send(self, request: httpx.Request) -> httpx.Response:
        """Every request passes here, one redirect at a time, so that a subclass can time or retry it."""
        return self.client.send(request)

    def open(self, url: str | httpx.URL) -> Page:
        return self.follow(self.send(self.client.build_request("GET", url)))

    def post(self, form: Form, answers: Answers, files: Files | None = None) -> httpx.Response:
        """The first response, before any redirect."""
        if unknown := {*answers, *(files or ())} - form.choices.keys():
            raise Unexpected(f"The form for {form.action.path} has no {', '.join(sorted(unknown))}.")
        return self.send(self.client.build_request("POST", form.action, data={**form.values, **answers}, files=files))

    def submit(self, form: Form, answers: Answers, files: Files | None = None) -> Page:
        return self.follow(self.post(form, answers, files))

    def follow(self, response: httpx.Response) -> Page:
        for _ in range(self.client.max_redirects):
            if response.next_request is None:
                return Page(response)
            if response.next_request.url.netloc != self.client.base_url.netloc:
                raise Unexpected(f"{response.url.path} leads to another site.")
            response = self.send(response.next_request)
        raise Unexpected(f"{response.url.path} redirects for ever.")

    def sign_in(self, email: str, password: str) -> Page:
        form = self.open(SIGN_IN).form_with("password")
        page = form and self.submit(form, {"login": email, "password": password})
        if not page or page.url.path == SIGN_IN:
            raise Unexpected(f"{email} could not sign in.")
        return page

    def close(self) -> None:
        self.client.close()


def verdict_form(page: Page) -> Form | None:
    """The form for a first verdict or a decision. None on the page after one, and when there is no work."""
    return page.form_with("label", without="change")
