from types import SimpleNamespace

import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command
from django.db import connection
from django.http import Http404
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from reviews.actions.audits import start_audit
from reviews.actions.dispatch import next_assignment
from reviews.actions.picking import send_to_review
from reviews.canaries.access import servable_canaries
from reviews.canaries.actions import confirm_canary, plant, retire_canary
from reviews.canaries.planting import Planting, from_template
from reviews.canaries.recipes import BLANK, RECIPES
from reviews.debrief import after_verdict
from reviews.models import Canary, Case
from rollouts.access import imports_for, rollouts_for, run_parts_for
from rollouts.api.views import readable_parts
from rollouts.guides.lookup import guide_for
from rollouts.models import PendingReward, Run
from rollouts.reward.actions import apply_pending
from rollouts.viewer.guide import Guide
from scopes.actions.tokens import create_token
from scopes.models import Role
from tests.cast import make_member
from tests.reviews.groups import add_group, judge, siblings
from tests.reviews.work import CANARY, GOOD, REAL, VIOLATES, Scene, planted, review

pytestmark = pytest.mark.django_db


@pytest.fixture
def scene():
    scene = Scene(count=6)
    scene.real = list(scene.part.rollouts.order_by("pk"))
    scene.worse, scene.source, scene.better = add_group(scene, [0.0, 0.8, 1.0])
    return scene


def words_of(rollout):
    return rollout.transcript().messages[-1].content[0].text


def test_planting_makes_twins_and_leaves_the_source_as_it_was(scene):
    flawed, clean = planted(scene, scene.source)

    assert planted(scene, scene.source) == (flawed, clean)
    assert [(one.flawed, one.kind, words_of(one.case.rollout)) for one in (flawed, clean)] == [
        (True, "hedge", "Reply s task-1. Or five."),
        (False, "", "Reply s task-1. That is all."),
    ]
    assert words_of(scene.source) == "Reply s task-1."
    assert [(quote.clause, quote.text) for quote in flawed.case.decision.quotes] == [("N1", "Or five.")]
    with pytest.raises(ValidationError, match="copied already"):
        planted(scene, scene.source, flaw="Or six.")
    with pytest.raises(Http404):
        planted(scene, clean.case.rollout)


def test_a_flaw_can_be_an_omission(scene):
    flawed, _ = plant(actor=scene.senior, source=scene.source, draft=Planting("left_undone", "Reply", "A reply.", "N1"))

    assert flawed.case.decision.left_undone == "It leaves out: s task-1."


def test_an_attempt_that_breaks_the_scope_has_no_clean_copy(scene):
    confirm_canary(actor=scene.senior, rollout=scene.source, judgement=VIOLATES)

    with pytest.raises(ValidationError, match="not judged acceptable"):
        planted(scene, scene.source)


def test_every_kind_has_a_template_that_edits_both_copies(scene):
    assert set(RECIPES) == set(Canary.Kind)
    for kind in Canary.Kind:
        assert len({words_of(scene.source), *from_template(scene.source, kind)}) == 3
    first = from_template(scene.real[0], "hedge")
    planted(scene, scene.source)
    assert from_template(scene.real[0], "hedge") != first


def test_a_planted_run_is_never_listed_audited_exported_or_charted(scene, client):
    who = scene.researcher
    token = create_token(actor=who, name="A script", kind="researcher")[0]

    def offered():
        sets = [
            run_parts_for(who),
            rollouts_for(who),
            imports_for(who),
            readable_parts(SimpleNamespace(auth=token)),
            Run.objects.all(),
        ]
        return [set(rows) for rows in (*sets, scene.environment.run_parts.all())]

    before = offered()
    copy = planted(scene, scene.source)[0].case.rollout

    assert all(before)
    assert offered() == before
    client.force_login(who)
    for name in ("run", "browse", "new-audit"):
        assert client.get(reverse(name, args=[scene.part.public_id])).status_code == 200
        assert client.get(reverse(name, args=[copy.part.public_id])).status_code == 404
    with pytest.raises(Http404):
        start_audit(actor=who, part=copy.part, size=4, seed=1)
    with pytest.raises(Http404):
        send_to_review(actor=who, rollout=copy)
    with pytest.raises(CommandError):
        call_command("export_rollouts", run=copy.part.run.name)
    assert start_audit(actor=who, part=scene.part, size=4, seed=1).items.count() == 3


def test_the_page_after_the_verdict_is_that_of_the_source(scene):
    twin_group = add_group(scene, [0.0, 0.8, 1.0], group="other")
    planted(scene, scene.source)
    real = judge(scene, twin_group[1], VIOLATES, scene.auditors[0])
    canary = review(scene.auditors[1], VIOLATES, CANARY)
    assert (real.canary, canary.canary.source) == (None, scene.source)

    def page(assignment):
        assignment = type(assignment).objects.get(pk=assignment.pk)
        with CaptureQueriesContext(connection) as queries:
            shown = after_verdict(assignment, VIOLATES.label, assignment.case.rollout.transcript(), Guide())
        others = [one.score.reward for one in shown["siblings"]]
        return shown["score"].reward, shown["lesson"], others, len(queries)

    guide_for(scene.environment)  # Made on first use.
    shown = page(canary)
    assert shown == page(real)
    assert (shown[0], shown[1].headline, shown[2]) == (0.8, "Training pushes the AI towards this.", [0.0, 1.0])


def test_whoever_met_one_copy_meets_neither_its_twin_nor_its_source(scene):
    me, other = scene.auditors[:2]
    flawed, _ = planted(scene, scene.source)
    assert judge(scene, scene.real[0], user=me, coin=CANARY).canary == flawed

    assert list(servable_canaries(me, scene.environment.pk)) == []
    retire_canary(actor=scene.senior, canary=flawed)
    confirm_canary(actor=scene.senior, rollout=scene.source, judgement=GOOD)
    assert list(servable_canaries(me, scene.environment.pk)) == []
    assert servable_canaries(other, scene.environment.pk).count() == 2

    review(me, GOOD)
    Case.objects.filter(rollout=scene.source).update(state="open", decision=None, turn=-1)
    assert next_assignment(me, REAL) is None
    assert next_assignment(other, REAL).case.rollout == scene.source


def test_whoever_judged_or_was_shown_the_source_meets_no_copy(scene):
    judged, shown, fresh = scene.auditors
    judge(scene, scene.source, user=judged)
    review(make_member(scene.environment, Role.AUDITOR), GOOD)
    assert siblings(judge(scene, scene.worse, user=shown)) == [scene.source]

    planted(scene, scene.source)

    assert [servable_canaries(user, scene.environment.pk).count() for user in (judged, shown, fresh)] == [0, 0, 2]


def test_a_source_is_never_a_sibling(scene):
    planted(scene, scene.source)

    assert siblings(judge(scene, scene.worse)) == [scene.better]


def test_a_copy_follows_a_new_choice_of_reward(scene):
    source, _ = add_group(scene, [1.0, 0.0], group="scored", scores={"style": 0.25})
    copy = planted(scene, source)[0].case.rollout

    PendingReward.objects.create(
        environment=scene.environment, chosen_by=scene.researcher, weights={"style": 2}, lower_is_better=False
    )
    apply_pending(scene.environment.pk)

    copy.refresh_from_db()
    assert copy.reward == 0.5


def test_only_what_was_previewed_is_planted(scene, client):
    client.force_login(scene.senior)
    url = reverse("plant-kind", args=[scene.source.public_id, "hedge"])
    typed = client.get(url).context["planting_form"].initial | {"clause": "N1", "outcome": "good"}
    assert BLANK in typed["flawed_text"]
    assert list(client.post(url, typed).context["planting_form"].errors) == ["flawed_text"]

    typed["flawed_text"] = "Reply s task-1.\r\n<b>Or five.</b>"
    preview = client.post(url, typed)
    assert "&lt;b&gt;Or five.&lt;/b&gt;</ins>" in preview.text
    approve = {"approve": preview.context["preview"]["fingerprint"]}
    assert "nothing was planted yet" in client.post(url, typed | approve | {"clean_text": "Unseen."}).text
    assert not Canary.objects.exists()

    assert client.post(url, typed | approve).status_code == 302
    assert words_of(Canary.objects.get(flawed=True).case.rollout) == "Reply s task-1.\n<b>Or five.</b>"
