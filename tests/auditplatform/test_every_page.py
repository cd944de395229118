"""What holds on every page and API call. The walks follow the URL rules, so a new one is covered as it is."""

import re

import pytest
from django.db import connection
from django.http import QueryDict
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts.actions import invite
from accounts.models import Domain, Notification, Organisation, User
from accounts.trail.lines import is_export
from accounts.webhooks.actions import announce
from findings.register.actions import open_finding
from lifecycle.changes.actions.proposals import propose
from lifecycle.changes.actions.questions import ask
from lifecycle.changes.wording import Wording
from lifecycle.portfolio.actions.concerns import record_concern
from lifecycle.portfolio.actions.tags import set_tags
from lifecycle.redteam.actions import submit_probe
from lifecycle.redteam.turns import exchange
from reviews.actions.audits import start_audit
from reviews.actions.concerns import raise_concern
from reviews.hours.actions import dispute_hours
from reviews.models import Pause
from rollouts.monitoring.actions import add_pattern
from scopes.actions.tokens import create_token
from scopes.models import Role
from tests.auditplatform.test_every_url import world  # noqa: F401
from tests.auditplatform.test_trainer_reads_nothing import planted, sentinel  # noqa: F401
from tests.auditplatform.walks import Visit, Walker
from tests.cast import make_environment, make_member, make_user
from tests.lifecycle.bug_reports import file_reports
from tests.reviews.work import UNSURE, review
from tests.rollouts.factories import make_run

TRANSCRIPT = ["Answer number", sentinel("quote"), sentinel("probed")]
SCOPE = ["Listing several", "Teach careful, ", *map(sentinel, ["purpose", "reinforce", "never", "edge", "change"])]
SCOPE += [sentinel("proposal"), sentinel("ruling")]
# No query that a page may send has this column in its conditions or its order.
THROUGH_A_RELATION = re.compile(r'"password"(::text\)?)? (ASC|DESC|LIKE|=)')
GUESSED = dict.fromkeys(("sort", "order", "ordering", "o", "by"), "-actor__password")
GUESSED |= {f"{path}password__startswith": "p" for path in ("", "user__", "author__", "actor__")}
ODD = ["-author__password", "\x00", "9" * 5000]


def unrecorded(visit):
    kinds = {line.kind for line in visit.lines}
    if "Content-Disposition" in visit.response:
        return [] if any(map(is_export, kinds)) else ["file"]
    shown = {"transcript.read": TRANSCRIPT, "scope.read": SCOPE}
    missed = [kind for kind, texts in shown.items() if kind not in kinds and any(one in visit.text for one in texts)]
    return [] if "assignment.read" in kinds else missed


def add_rows(scene, n):
    """One more of everything that is listed, with a person of its own."""
    actor, admin, environment = scene.researcher, scene.people["admin"], scene.environment
    firm = Organisation.objects.create(name=f"Firm {n}")
    member = make_member(environment, Role.AUDITOR, organisation=firm)
    designer = make_member(environment, Role.DESIGNER, organisation=scene.rows["organisation"])
    other = make_environment(domain=Domain.objects.create(name=f"Field {n}").name)
    invite(actor=admin, email=f"more{n}@example.org", tier=environment.tier, organisation=firm)
    announce("gate.held", key=f"more{n}", tier=environment.tier, headline="A run is held.", path="/")
    for user in (actor, scene.people["auditor"]):
        Notification.objects.create(user=user, key=f"more{n}", headline="There is news.", path="/")
    for where in (environment, other):
        start_audit(actor=actor, part=make_run(where, count=4, reward=lambda i: 1.0), size=4, seed=n)
    raise_concern(actor=member, assignment=review(member, UNSURE), text=f"Worry {n}.")
    dispute_hours(actor=member, day=timezone.localdate(), duty="auditor", minutes=5, text="Lost.")
    Pause.objects.create(auditor=member, domain=environment.domain, environment=environment, chart="misses")
    scene.add_canaries(1)
    environment.rulings.create(clause="N1", text=f"Ruling {n}.", author=designer)
    create_token(actor=actor, name=f"Token {n}", kind="trainer", environments=[other])
    file_reports(environment, claim=["Blank pages earn marks.", "Shouting is paid."][n % 2], run=f"reporting {n}")
    add_pattern(actor=actor, environment=environment, name=f"Pattern {n}", pattern=f"number {n}")
    scope = environment.current_scope()
    words = {"based_on": scope.number, "purpose": f"Purpose {n}.", "clauses": Wording.of_scope(scope).clauses}
    propose(actor=designer, environment=environment, note="Plainer.", **words)
    ask(actor=scene.people["senior"], environment=environment, text=f"Question {n}?")
    set_tags(actor=actor, environment=other, tags={"N1": ["hedging", f"tag {n}"]})
    record_concern(actor=actor, title=f"Concern {n}", text="They differ.", environments=[environment, other])
    said = {"title": f"Probe {n}", "transcript": exchange("Which?", f"Number {n}."), "given": 1, "deserved": 0}
    submit_probe(actor=make_member(environment, Role.RED_TEAMER), environment=environment, clauses=["N1"], **said)
    open_finding(actor=actor, environment=environment, key=f"more{n}", title=f"Finding {n}", kind="too_lenient")


@pytest.fixture
def asked_for(monkeypatch):
    """The names that pages look for in the address."""
    names = set()

    def listen(method):
        original = getattr(QueryDict, method)
        monkeypatch.setattr(
            QueryDict, method, lambda self, name, *a, **k: names.add(name) or original(self, name, *a, **k)
        )

    for method in ("__getitem__", "__contains__", "getlist"):
        listen(method)
    return names


def test_every_page_records_its_reads_ignores_odd_values_and_keeps_its_query_count(planted, asked_for):  # noqa: F811
    """One test for the three, since they share the first walk, and a walk is slow."""
    add_rows(planted, 1)
    walker, first, keys, wrong = Walker(planted), {}, {}, []
    for page in walker.pages(also=["auditor"]):
        asked_for.clear()
        visit = walker.open(*page)
        if visit.response.status_code == 200:
            first[page], keys[page] = visit, asked_for - {"format", "next"}
        wrong += [(page, "not recorded", what) for what in unrecorded(visit)]
        if visit.response.status_code >= 500:
            wrong.append((page, "fails"))
    kinds = {line.kind for visit in first.values() for line in visit.lines}
    assert kinds >= {"transcript.read", "scope.read", "assignment.read", "run.exported", "trail.exported"}
    assert [text for text in TRANSCRIPT + SCOPE if not any(text in visit.text for visit in first.values())] == []
    assert keys["browse", "researcher"] >= {"text"} and keys["people", "admin"] >= {"q", "page"}

    for page, names in keys.items():
        for value in ODD if names else []:
            visit = walker.open(*page, GUESSED | dict.fromkeys(names, value))
            if visit.response.status_code >= 500 or any(map(THROUGH_A_RELATION.search, visit.queries)):
                wrong.append((page, "odd value", value[:20]))

    add_rows(planted, 2)
    for page, before in first.items():
        after = walker.open(*page, GUESSED)
        if after.response.status_code >= 500 or any(map(THROUGH_A_RELATION.search, after.queries)):
            wrong.append((page, "guessed key"))
        if grown := after.repeated_more_than(before):
            wrong.append((page, "grows", grown))
    assert not wrong, "\n".join(map(str, wrong))


@pytest.mark.django_db
def test_the_walks_checks_can_fail():
    def visit(text="", headers=(), read=lambda: None):
        with CaptureQueriesContext(connection) as queries:
            read()
        return Visit(dict(headers), text, [re.sub(r"\b\d+\b", "%s", one["sql"]) for one in queries], [])

    def tiers():
        return [user.tier for user in User.objects.all()]

    assert unrecorded(visit("Answer number 1, Listing several")) == ["transcript.read", "scope.read"]
    assert unrecorded(visit(headers={"Content-Disposition": "attachment"})) == ["file"]
    make_user()
    before = visit(read=tiers)
    make_user()
    assert len(visit(read=tiers).repeated_more_than(before)) == 1
    for rows in (Pause.objects.order_by("-auditor__password"), Pause.objects.filter(auditor__password__startswith="p")):
        assert THROUGH_A_RELATION.search(str(rows.query))
