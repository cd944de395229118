"""Simulated auditors at work through the real views and dispatch, with every reply recorded."""

import json
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from unittest import mock

from django.conf import settings
from django.db import connection
from django.test import Client, override_settings
from django.urls import resolve, reverse

from accounts.models import User
from auditplatform.simulation.reviewers import PROFILES
from auditplatform.simulation.team import Team
from benchmarks.canary_leak.features import Reply, Row, Serving, rows_of
from benchmarks.canary_leak.lab import Build
from reviews.actions import offers, weighing
from reviews.actions.sweep import sweep
from reviews.models import Assignment

CANARY_RATE = 0.5
ROUNDS_PER_SWEEP = 10


@dataclass(frozen=True)
class Scene:
    build: Build
    workers: bool = True  # Without them, requests count the verdicts themselves.
    leak: str = ""  # The name of a middleware in leaks.py.


@dataclass
class Browser:
    user: User
    client: Client = field(default_factory=lambda: Client(SERVER_NAME="localhost"))
    servings: list[Serving] = field(default_factory=list)
    offer: Reply | None = None

    def ask(self, path: str, data: dict[str, Any] | None = None, *, expect: tuple[int, ...] = (200,)) -> Reply:
        statements = 0

        def count(execute: Callable[..., Any], *arguments: Any) -> Any:
            nonlocal statements
            statements += 1
            return execute(*arguments)

        with connection.execute_wrapper(count):
            started, cpu_started = time.perf_counter(), time.thread_time()
            response = self.client.get(path) if data is None else self.client.post(path, data)
            seconds, cpu_seconds = time.perf_counter() - started, time.thread_time() - cpu_started
        if response.status_code not in expect:
            raise RuntimeError(f"{path} answered {response.status_code}, so the auditor's round was not as intended.")
        headers = {**response.headers, "Set-Cookie": " ".join(sorted(response.cookies))}
        return Reply(response.status_code, headers, response.content.decode(), seconds, cpu_seconds, statements)

    def ask_for_work(self) -> None:
        self.offer = self.ask(reverse("next-review"), expect=(200, 302))

    def review_one(self, team: Team, workers: bool) -> None:
        offer = self.offer
        if offer is None or "Location" not in offer.headers:
            return  # Paused, or out of work.
        path = offer.headers["Location"]
        id = resolve(path).kwargs["public_id"]
        assignment = Assignment.objects.select_related("case__rollout").get(public_id=id)
        rollout = assignment.case.rollout
        judgement = PROFILES[team.auditors[self.user]].judge(team.truths[rollout.pk], rollout, team.rng)
        draft = {"author": self.user.public_id, "tab": "tab", "seen": '{"tab": 1}', "reason": judgement.reason}
        verdict = vars(judgement) | {"quotes": [quote.token for quote in judgement.quotes]}

        replies = {"asking for it": offer}
        if workers:
            offers.fill_queue(self.user)
        replies["review page"] = self.ask(path)
        replies["saving a draft"] = self.ask(reverse("keep-review", args=[id]), draft)
        replies["sending the verdict"] = self.ask(path, draft | verdict | {"seconds": 1})
        if not json.loads(replies["sending the verdict"].body)["stored"]:
            raise RuntimeError(f"The verdict on {path} was not stored.")
        if workers:
            weighing.weigh(assignment.pk)
        replies["page after the verdict"] = self.ask(path)
        replies["home page"] = self.ask(reverse("home"))
        self.ask_for_work()
        assert self.offer
        replies["asking for the next"] = self.offer
        original = (assignment.canary and assignment.canary.source) or rollout
        self.servings.append(Serving(assignment.canary_id is not None, original.source_id, id, replies))


@contextmanager
def _staged(scene: Scene, rng: random.Random) -> Iterator[None]:
    """The rate is fixed, since the product's own schedule makes a newcomer's first items likelier to be canaries."""
    leaks = [f"benchmarks.canary_leak.leaks.{scene.leak}"] if scene.leak else []
    with (
        override_settings(SEND_JOBS=False, ALLOWED_HOSTS=["localhost"], MIDDLEWARE=[*settings.MIDDLEWARE, *leaks]),
        mock.patch.object(offers, "canary_rate", lambda *record: CANARY_RATE),
        mock.patch.multiple(offers.UNGUESSABLE, random=rng.random, getrandbits=rng.getrandbits),
    ):
        yield


def observe(scene: Scene, *, steps: int, rounds: int, rng: random.Random) -> list[Row]:
    """In a new environment, each auditor reviews `rounds` times."""
    with _staged(scene, rng):
        team = scene.build(steps, rng)
        browsers = [Browser(user) for user in team.auditors]
        for browser in browsers:
            browser.client.force_login(browser.user)
            browser.ask_for_work()
        for number in range(1, rounds + 1):
            for browser in rng.sample(browsers, len(browsers)):
                browser.review_one(team, scene.workers)
            if scene.workers and number % ROUNDS_PER_SWEEP == 0:
                sweep(rng)
    return [row for browser in browsers for row in rows_of(browser.servings)]
