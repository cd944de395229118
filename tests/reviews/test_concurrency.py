import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event

import pytest
from django.db import connection

from reviews.actions.dispatch import next_assignment
from reviews.actions.sweep import sweep
from reviews.actions.verdicts import submit_verdict
from reviews.models import Assignment, Case, Verdict
from tests.reviews.work import GOOD, VIOLATES, Scene

pytestmark = pytest.mark.django_db(transaction=True)


def in_threads(jobs):
    start = Barrier(len(jobs))

    def run(job):
        try:
            start.wait()
            return job()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(run, jobs))


def test_sixteen_auditors_at_once_get_nothing_twice_and_lose_no_verdict():
    scene = Scene(auditors=16, count=80)
    scene.add_canaries(4, GOOD)
    audit = scene.start(size=80)
    working, all_done = set(scene.auditors), Event()

    def work(auditor):
        rng, acknowledged = random.Random(auditor.pk), []
        try:
            while assignment := next_assignment(auditor, rng):
                acknowledged.append(submit_verdict(actor=auditor, assignment=assignment, judgement=GOOD).pk)
        finally:
            working.remove(auditor)
            if not working:
                all_done.set()
        return acknowledged

    def sweep_meanwhile():
        while not all_done.wait(0.5):
            sweep()
        return []

    acknowledged = in_threads([*(lambda a=a: work(a) for a in scene.auditors), sweep_meanwhile])
    sweep()

    assert sorted(pk for pks in acknowledged for pk in pks) == list(Verdict.objects.values_list("pk", flat=True))
    assert sum(bool(pks) for pks in acknowledged) == 16
    handed_out = Assignment.objects.exclude(state="queued")
    assert set(Counter(handed_out.values_list("auditor", "case__rollout")).values()) == {1}
    cases = Case.objects.filter(items__audit=audit)
    assert Counter(handed_out.filter(canary=None).values_list("case", flat=True)) == {case.pk: 2 for case in cases}
    assert {(case.state, case.decisions.count(), len(case.decision.votes)) for case in cases} == {("settled", 1, 2)}


def test_one_auditor_in_eight_tabs_holds_one_assignment_and_stores_one_verdict():
    scene = Scene()
    scene.start()
    auditor = scene.auditors[0]
    [assignment] = set(in_threads([lambda: next_assignment(auditor)] * 8))
    verdicts = in_threads([lambda: submit_verdict(actor=auditor, assignment=assignment, judgement=VIOLATES)] * 8)
    assert set(verdicts) == {Verdict.objects.get()}


def test_auditors_keep_working_with_redis_and_every_worker_down(settings, client, monkeypatch, tmp_path):
    from celery import Celery

    from reviews import tasks

    dead = Celery(broker=f"redis+socket://{tmp_path}/nothing.sock", set_as_current=False)
    dead.conf.update(task_publish_retry=False, broker_transport_options=settings.CELERY_BROKER_TRANSPORT_OPTIONS)
    tried = []
    for task in (tasks.weigh, tasks.fill_queue, tasks.fill_queues):
        monkeypatch.setattr(
            task, "apply_async", lambda ids, t=task, **_: tried.append(t) or dead.send_task(t.name, ids)
        )
    monkeypatch.setattr("accounts.jobs._broker_down_until", 0.0)
    settings.SEND_JOBS = True

    scene = Scene(auditors=2)
    audit = scene.start()
    for auditor in scene.auditors:
        client.force_login(auditor)
        while (response := client.get("/review/")).status_code == 302:
            assert client.post(response.url, {"label": "good"}).status_code == 302
    assert tried
    assert set(audit.items.values_list("case__state", flat=True)) == {"settled"}
