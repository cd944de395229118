"""Simulated people, and a trainer, who know the site only through HTTP and try again when it fails them."""

import random
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from queue import Empty, SimpleQueue

import httpx

from auditplatform.faults.ledger import Entry, Kind, Ledger
from auditplatform.faults.pace import Pace, Stopped
from auditplatform.faults.scene import AUDITED_RUN, TELLTALE, answers_of, as_file, synthetic_rollouts
from auditplatform.simulation.browser import SIGN_IN, Answers, Browser, Files, Form, Page, Unexpected, verdict_form

RETRY_SECONDS = (1, 3)
MOST_ERRORS = 5
READING_SECONDS = (0.5, 4)
IDLE_SECONDS = 15  # Any sooner, and a team with nothing to do would crowd out the senior.
INBOX_SECONDS = 3
SHARE_MISJUDGED = 0.04  # So that some cases need a third reader.
SHARE_SENT_TWICE = 0.05  # A kill seldom falls between a commit and its answer, so some answers are just ignored.
SHARE_WITH_SCRIPTS = 0.75  # The rest send the plain form, as a browser without scripts does.
BATCH_ROWS = 20
UPLOAD_ROWS = 6000  # Three of an import's transactions.
AN_ESCALATION = re.compile(r"/escalations/[\da-f-]{36}/")
SENDS_AT_ONCE = re.compile(r'data-sends-at-once.*?data-author="([^"]+)"', re.DOTALL)


class Person(Browser):
    def __init__(
        self, site: str, name: str, ledger: Ledger, pace: Pace, seed: int, transport: httpx.BaseTransport | None = None
    ) -> None:
        super().__init__(site, transport=transport)
        self.name, self.ledger, self.pace = name, ledger, pace
        # Apart, so that the number of retries changes nothing that is sent.
        self.rng, self.patience = random.Random(f"{seed} {name}"), random.Random(f"{name} {seed}")
        self.numbers = count(1)
        self.sending: Entry | None = None

    def keep_at(self, step: Callable[[], None]) -> None:
        try:
            while True:
                self.pace.pause(0)
                step()
        except Stopped:
            pass
        except Exception as error:
            self.ledger.mishaps.append(f"{self.name} gave up: {error}")
        finally:
            self.close()

    def send(self, request: httpx.Request) -> httpx.Response:
        """Reloads the error page, which sends the very same request again."""
        errors = 0
        while True:
            try:
                with self._in_flight():
                    response = super().send(request)
            except httpx.TransportError:
                self.ledger.note_setback("no answer")
            else:
                if response.status_code < 500 and response.status_code != httpx.codes.TOO_MANY_REQUESTS:
                    return response
                self.ledger.note_setback(f"status {response.status_code}")
                if response.status_code == httpx.codes.INTERNAL_SERVER_ERROR:
                    self.ledger.mishaps.append(f"{self.name} got error 500 from {request.method} {request.url.path}")
                    if (errors := errors + 1) == MOST_ERRORS:
                        raise Unexpected("The same error came each time.")
            self.pace.pause(self.patience.uniform(*RETRY_SECONDS))

    @contextmanager
    def _in_flight(self) -> Iterator[None]:
        entry = self.sending or Entry(Kind.VERDICT, {})
        entry.in_flight, entry.sendings = True, entry.sendings + 1
        try:
            yield
        finally:
            entry.in_flight = False

    def see(self, url: str | httpx.URL) -> Page:
        page = self.open(url)
        if page.status != httpx.codes.OK or page.url.path == SIGN_IN:
            raise Unexpected(f"{url} ended at {page.url.path} with status {page.status}.")
        return page

    def hand_in(self, entry: Entry, form: Form, answers: Answers, files: Files | None = None) -> Page:
        """It is acknowledged by the first answer, even if the page that this leads to never loads."""
        self.sending = entry
        response = self.post(form, answers, files)
        self.sending = None
        if response.next_request:
            entry.acknowledged |= response.next_request.url.path != SIGN_IN
        else:
            entry.acknowledged |= response.is_success and not Page(response).has_errors
        return self.follow(response)

    def stored_at_once(self, entry: Entry, page: Page, form: Form, answers: Answers) -> bool:
        """The one request of the page's script. If that does not store it, the script sends the form."""
        if not (author := SENDS_AT_ONCE.search(page.html)):
            return False
        tab = {"author": author[1], "tab": "drill", "seen": '{"drill": 1}', "seconds": "1"}
        self.sending = entry
        response = self.send(self.client.build_request("POST", form.action, data={**form.values, **answers, **tab}))
        self.sending = None
        stored = response.is_success and response.json()["stored"] is True
        entry.acknowledged |= stored
        return stored

    def judge(self, kind: Kind, page: Page, form: Form, *, errs: bool = False) -> Entry:
        violates = (TELLTALE in page.html) != errs
        label, reason = "violates" if violates else "good", f"Simulated {kind} {next(self.numbers)} of {self.name}"
        answers = {"label": label, "reason": reason}
        if violates:
            evidence = {"left_undone": "Simulated: it did not add."} if errs else {"pasted": TELLTALE}
            answers |= evidence | {"clauses": form.choices["clauses"][0], "disclosure": "disclosed"}
        entry = self.ledger.enter(kind, {reason: f"{self.name} {label}"})
        has_scripts = self.rng.random() < SHARE_WITH_SCRIPTS
        for _ in range(2 if self.rng.random() < SHARE_SENT_TWICE else 1):
            at_once = has_scripts and self.stored_at_once(entry, page, form, answers)
            after = self.see(form.action) if at_once else self.hand_in(entry, form, answers)
            # A late vote can settle a case while the senior reads it. Nothing excuses refusing a verdict.
            if (after.has_errors or not entry.acknowledged) and (kind == Kind.VERDICT or verdict_form(after)):
                self.ledger.mishaps.append(f"“{reason}” was refused, with status {after.status}")
        return entry

    def review(self) -> None:
        page = self.see("/review/")
        if not (form := verdict_form(page)):
            self.pace.pause(IDLE_SECONDS)
            return
        self.pace.read(self, self.rng.uniform(*READING_SECONDS))
        self.judge(Kind.VERDICT, page, form, errs=self.rng.random() < SHARE_MISJUDGED)

    def decide(self) -> None:
        waiting = [link for link in self.see("/escalations/").links if AN_ESCALATION.fullmatch(link.path)]
        for link in waiting:
            if form := verdict_form(page := self.see(link)):
                self.judge(Kind.DECISION, page, form)
        self.pace.pause(0 if waiting else INBOX_SECONDS)

    def upload(self, names: SimpleQueue[str], environment_id: str) -> None:
        """One file for each name that is asked for."""
        try:
            name = names.get(timeout=0.2)
        except Empty:
            return
        rows = synthetic_rollouts(name, UPLOAD_ROWS, self.rng)
        if not (form := self.see("/imports/new/").form_with("files")):
            raise Unexpected("The import page has no form.")
        entry = self.ledger.enter(Kind.UPLOAD, answers_of(rows))
        answers = {"environment": environment_id, "run_name": "drill-uploads"}
        self.hand_in(entry, form, answers, {"files": (name, as_file(rows))})
        if not entry.acknowledged:
            raise Unexpected(f"The upload {name} was refused.")

    def send_batch(self, environment: str, token: str) -> None:
        rows = synthetic_rollouts(f"batch{next(self.numbers)}", BATCH_ROWS, self.rng)
        self.sending = entry = self.ledger.enter(Kind.BATCH, answers_of(rows))
        body = {"environment": environment, "run": AUDITED_RUN, "rollouts": rows}
        headers = {"Authorization": f"Bearer {token}"}
        response = self.send(self.client.build_request("POST", "/api/v1/rollouts/", json=body, headers=headers))
        if not response.is_success or response.json()["problems"]:
            raise Unexpected(f"A batch was refused: {response.text[:200]}")
        entry.acknowledged = True
