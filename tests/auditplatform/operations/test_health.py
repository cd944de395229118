import socket
from datetime import timedelta

import pytest
from celery import signals
from django.db import OperationalError
from django.db.models import F
from django.urls import reverse
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from accounts.models import Heartbeat
from accounts.models.heartbeats import BacklogSample
from auditplatform.celery import app, still_alive
from auditplatform.operations import backlog, health, heartbeats
from reviews.actions.dispatch import next_assignment
from reviews.actions.verdicts import submit_verdict
from reviews.models import Assignment
from tests.cast import make_admin, make_researcher
from tests.reviews.work import GOOD, REAL, Scene


@pytest.fixture(autouse=True)
def running(db, client, settings):
    client.force_login(make_admin())
    settings.METRICS_TOKEN = "a token for tests"
    for role in (*settings.JOB_QUEUES, "beat"):
        heartbeats.note_process(role)
    heartbeats.note_sweep("reviews.tasks.sweep")


@pytest.fixture
def redis_down(monkeypatch, tmp_path):
    connect = app.connection_for_read
    monkeypatch.setattr(app, "connection_for_read", lambda **how: connect(f"redis+socket://{tmp_path}/none", **how))


def age(minutes, **which):
    assert Heartbeat.objects.filter(**which).update(at=F("at") - timedelta(minutes=minutes))


def problems(client):
    page = client.get(reverse("site-health"))
    titles = [problem.title for problem in page.context["health"].problems]
    assert all(title in page.text for title in titles)
    return titles


def scrape(client):
    text = client.get("/metrics", headers={"Authorization": "Bearer a token for tests"}).text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    return {" ".join([one.name.removeprefix("auditplatform_"), *one.labels.values()]): one.value for one in samples}


@pytest.mark.parametrize(("role", "label"), [("imports", "imports worker"), ("beat", "scheduler")])
def test_a_silent_process_is_shown_to_admins_until_it_is_back(client, settings, role, label):
    def urgent_steps():
        return [step.title for step in client.get("/").context["steps"] if step.urgent]

    settings.SEND_JOBS = True
    assert problems(client) == urgent_steps() == []
    age(1, name=f"{role}@{socket.gethostname()}")
    assert problems(client) == urgent_steps() == [f"The {label} is not running"]
    assert scrape(client)[f"processes_alive {role}"] == 0
    heartbeats.note_process(role)
    assert problems(client) == []

    age(1)
    client.force_login(make_researcher())
    assert urgent_steps() == []


def test_a_dead_worker_beside_a_live_one_is_marked_but_raises_no_alarm(client):
    gone = timezone.now() - timedelta(minutes=5)
    Heartbeat.objects.create(kind="worker", name="imports@other", queues=["imports"], at=gone)
    assert problems(client) == []
    assert "Silent" in client.get(reverse("site-health")).text


def test_a_dead_redis_is_named_as_the_one_cause(client, redis_down):
    age(20)
    assert problems(client) == ["Redis does not answer"]
    assert (scrape(client)["redis_up"], scrape(client)["database_up"]) == (0, 1)


def test_live_workers_that_get_nothing_done_are_noticed(client):
    scene = Scene(auditors=1, count=4)
    scene.start()
    submit_verdict(actor=scene.auditors[0], assignment=next_assignment(scene.auditors[0], REAL), judgement=GOOD)
    assert problems(client) == []
    Assignment.objects.filter(unweighed=True).update(finished_at=timezone.now() - timedelta(minutes=6))
    age(6, kind="sweep")

    assert problems(client) == ["Verdicts are not being counted", "The regular check reviews.tasks.sweep is overdue"]
    found = scrape(client)
    assert (found["backlog verdicts"], found["verdicts"], found["problems"]) == (1, 1, 2)
    assert 360 <= found["verdict_wait_seconds"] < 900
    assert not [name for name in found if scene.environment.slug in name or scene.part.run.name in name]


@pytest.mark.parametrize(
    ("sizes", "is_growing"),
    [({6: 1, 3: 5}, True), ({6: 1, 3: 0}, False), ({6: 40, 3: 20}, False), ({2: 1}, False), ({30: 1}, False)],
    ids=["growing", "drained between", "shrinking", "a busy moment", "long ago"],
)
def test_a_backlog_is_growing_only_if_it_rose_for_minutes(client, sizes, is_growing):
    for minutes, size in sizes.items():
        waiting = {"work": {}, "queues": {"imports": size}}
        BacklogSample.objects.create(minute=timezone.now() - timedelta(minutes=minutes), waiting=waiting)
    with app.connection_for_write() as broker:
        try:
            for _ in range(12):
                app.send_task("rollouts.tasks.sweep", connection=broker)
            backlog.take_sample()
            assert backlog.recent_samples()[-1].waiting["queues"]["imports"] == 12
            assert problems(client) == ["A backlog is growing: jobs in the imports queue"] * is_growing
            assert scrape(client)["queue_jobs imports"] == 12
        finally:
            broker.default_channel.queue_purge("imports")


@pytest.mark.parametrize(("token", "sent"), [("right", "Bearer wrong"), ("right", "Bearer é"), ("", "Bearer ")])
def test_metrics_need_the_token_even_from_an_admin(client, settings, token, sent):
    settings.METRICS_TOKEN = token
    assert client.get("/metrics", headers={"Authorization": sent}).status_code == 401


def test_metrics_say_so_when_the_database_is_down(client, monkeypatch):
    def unreachable():
        raise OperationalError

    monkeypatch.setattr(health, "examine", unreachable)
    assert scrape(client) == {"database_up": 0}


def test_the_scheduler_shows_life_as_it_starts(monkeypatch):
    shown = []
    monkeypatch.setattr(still_alive, "send_robust", shown.append)
    monkeypatch.setattr(signals.after_task_publish, "connect", lambda *_, **__: None)

    signals.beat_init.send(sender=None)

    assert shown == ["beat"]
