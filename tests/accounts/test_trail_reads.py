from datetime import timedelta
from types import SimpleNamespace
from uuid import uuid4

import pytest
from django.http import HttpResponse
from django.urls import reverse
from django.utils import timezone

from accounts.models import AuditEvent, User
from accounts.spreadsheets import csv_response
from accounts.trail import chain, reads
from reviews.actions.dispatch import next_assignment
from reviews.actions.weighing import weigh_finished
from tests.cast import make_admin, make_user
from tests.reviews.work import CANARY, GOOD, REAL, Scene, review

pytestmark = pytest.mark.django_db


def read_lines(user):
    lines = AuditEvent.objects.filter(actor=user, kind__endswith=".read").order_by("pk")
    return list(lines.values_list("kind", "target_id", "details"))


def test_a_page_that_knows_nothing_of_the_trail_is_recorded_once_a_sitting(rf, monkeypatch):
    scene, request = Scene(count=1), rf.get("/")
    rollout, scope = scene.part.rollouts.get(), scene.environment.current_scope()
    request.user, request.resolver_match = make_user(), SimpleNamespace(url_name="new")
    page = reads.record_reads(lambda _: HttpResponse(f"{rollout.transcript()}{scope.clauses.first().text}"))
    details = {"page": "new", "environment": str(scene.environment.public_id)}
    once = [("transcript.read", str(rollout.public_id), details), ("scope.read", str(scope.public_id), details)]

    page(request), page(request)
    assert read_lines(request.user) == once

    later = timezone.now() + reads.SITTING + timedelta(seconds=1)
    monkeypatch.setattr(timezone, "now", lambda: later)
    page(request)
    assert read_lines(request.user) == once * 2
    request.user = make_user()
    page(request)
    assert read_lines(request.user) == once
    assert list(chain.faults()) == []


def test_a_download_that_records_nothing_itself_is_recorded(rf):
    request, subject = rf.get("/"), uuid4()
    request.user, request.resolver_match = make_user(), SimpleNamespace(url_name="new", kwargs={"public_id": subject})

    reads.record_reads(lambda _: csv_response("a.csv", [[1]]))(request)

    assert AuditEvent.objects.get(kind="file.downloaded").details == {"page": "new", "of": str(subject)}


def test_a_review_is_one_line_and_an_admin_who_audits_cannot_tell_a_canary_by_the_trail(client):
    scene = Scene()
    scene.add_canaries(3)
    scene.start()
    auditor, others = scene.auditors[0], scene.auditors[1:]
    User.objects.filter(pk=auditor.pk).update(is_admin=True)
    for other in others:
        review(other, GOOD)
    client.force_login(auditor)

    def seen_after(coin):
        since, assignment = timezone.now(), next_assignment(auditor, coin)
        assert bool(assignment.canary_id) == (coin is CANARY)
        url = reverse("review", args=[assignment.public_id])
        client.get(url), client.get(reverse("review-transcript", args=[assignment.public_id]))
        client.post(url, {"label": "good"}, follow=True)
        weigh_finished()
        chain.extend()
        details = {"page": "review", "environment": str(scene.environment.public_id)}
        assert read_lines(auditor)[-1] == ("assignment.read", str(assignment.public_id), details)
        return [line.kind for line in client.get(reverse("audit-trail")).context["lines"] if line.at > since]

    assert seen_after(REAL) == seen_after(CANARY) == ["assignment.score_seen", "verdict.submitted", "assignment.read"]
    assert client.get(reverse("audit-trail")).context["chain"] is None
    exported = client.get(reverse("export-trail")).getvalue().decode()
    assert all(row.endswith(",,") for row in exported.splitlines()[1:])  # Gaps in the numbers would tell, too.
    client.force_login(make_admin())
    in_full = client.get(reverse("export-trail")).getvalue().decode()
    assert [(kind in in_full, kind in exported) for kind in ("case.settled", "canary.confirmed")] == [(True, False)] * 2
