from types import SimpleNamespace

import pytest
from django.urls import reverse

from accounts.actions import set_single_person_mode
from auditplatform import home
from auditplatform.steps import reports
from auditplatform.steps.step import Step
from findings.report.actions import ask_for_signature, prepare, sign
from reviews.actions.audits import stop_audit
from reviews.actions.cases import settle
from reviews.models import Case, Decision, Mode
from tests.cast import make_admin, make_member, make_researcher
from tests.reviews.work import Scene

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("total", "urgent", "shown"),
    [(5, "", "abcde"), (6, "", "abcd"), (8, "g", "gabc"), (8, "cdefg", "cdefg")],
)
def test_the_most_pressing_steps_are_shown_and_the_rest_folded(client, monkeypatch, total, urgent, shown):
    letters = "abcdefgh"[:total]
    steps = [Step(f"Step {each}.", "", "Go", f"/{each}/", each in urgent) for each in letters]
    monkeypatch.setattr(home, "SUBJECTS", [SimpleNamespace(steps=lambda user: steps)])
    client.force_login(make_researcher())

    above, _, fold = client.get("/").text.partition("more things are waiting")

    def linked(html):
        return "".join(sorted((each for each in letters if f'"/{each}/"' in html), key=lambda x: html.find(f'"/{x}/"')))

    assert linked(above) == shown
    assert linked(fold) == "".join(each for each in letters if each not in shown)


@pytest.mark.parametrize("ending", ["signed", "asked", "stopped"])
def test_a_finished_audit_waits_on_the_researchers_home_page_until_its_report_is_in_hand(ending):
    scene = Scene(auditors=1, steps=None)
    scene.start(mode=Mode.SINGLE)
    researcher, audit = scene.researcher, scene.audit
    first, *others = Case.objects.filter(items__audit=audit)
    settle(first, "good", Decision.Basis.SINGLE)
    assert list(reports.steps(researcher)) == []

    if ending == "stopped":
        stop_audit(actor=researcher, audit=audit)
    else:
        for case in others:
            settle(case, "good", Decision.Basis.SINGLE)
    assert [step.url for step in reports.steps(researcher)] == [reverse("audit", args=[audit.public_id])]

    if ending == "asked":
        make_member(scene.environment, "lead")
        ask_for_signature(actor=researcher, audit=audit)
    else:
        sign(actor=researcher, draft=prepare(actor=researcher, audit=audit, stance="sign_off", statement=""))
    assert list(reports.steps(researcher)) == []


def test_someone_who_works_alone_is_not_pressed_to_invite_experts(client):
    admin = make_admin()
    client.force_login(admin)
    assert "Invite your experts" in client.get("/").text
    set_single_person_mode(actor=admin, on=True)
    assert "Invite your experts" not in client.get("/").text
