import pytest
from django.test import Client
from django.urls import reverse

from accounts.actions import set_single_person_mode
from accounts.models import AuditEvent
from scopes.actions import write_design
from scopes.drafts import TEMPLATE_CLAUSES
from scopes.models import Environment, Role, Stage
from tests.cast import make_admin, make_environment, make_member, make_researcher
from tests.reviews.work import GOOD, Scene
from tests.scopes.test_scopes import Editor

pytestmark = pytest.mark.django_db


def open_editor(user, environment):
    client = Client()
    client.force_login(user)
    return Editor(client, environment)


def texts(environment):
    return dict(environment.current_scope().clauses.values_list("key", "text"))


def fresh():
    return make_environment()


def cleared():
    environment = make_environment()
    Environment.objects.filter(pk=environment.pk).update(stage=Stage.CLEARED)
    return environment


def back_in_design():
    environment = cleared()
    write_design(actor=make_researcher(), environment=environment, prompt="New.", sandbox="", grader="")
    assert Environment.objects.get(pk=environment.pk).stage == Stage.DESIGN
    return environment


def judged():
    scene = Scene(auditors=2, count=4)
    scene.start()
    scene.vote(GOOD, GOOD)
    return scene.environment


@pytest.mark.parametrize(
    ("make", "role", "alone", "at_once"),
    [
        (fresh, None, False, True),
        (fresh, Role.DESIGNER, False, False),
        (fresh, Role.DESIGNER, True, False),
        (cleared, None, False, False),
        (back_in_design, None, False, False),
        (judged, None, False, False),
        (judged, None, True, True),
    ],
)
def test_an_edit_is_saved_at_once_only_on_a_fresh_draft_or_alone(make, role, alone, at_once):
    environment = make()
    set_single_person_mode(actor=make_admin(), on=alone)
    user = make_member(environment, role) if role else make_researcher()

    response = open_editor(user, environment).press(purpose="Mine.", change_note="Plainer.")

    scope = environment.current_scope()
    assert (scope.purpose == "Mine.", environment.proposals.count()) == (at_once, 0 if at_once else 1)
    assert (response.url == reverse("scope", args=[environment.public_id])) is at_once
    recorded = AuditEvent.objects.filter(kind="scope.saved_alone").exists()
    assert recorded is ("single-person mode" in scope.change_note) is (alone and at_once)


def test_two_people_who_edit_different_clauses_both_keep_their_work():
    environment = fresh()
    first, second = (open_editor(make_researcher(), environment) for _ in range(2))

    first.press(**{"never-0": "Theirs.", "ruling-0": ""})
    second.press(**{"never-1": "Mine."})

    assert texts(environment) == {"R1": "One correct answer, with its working.", "N1": "Theirs.", "N2": "Mine."}


def test_an_edit_that_began_on_a_draft_is_proposed_if_the_environment_moved_on():
    environment = fresh()
    opened = open_editor(make_researcher(), environment)
    Environment.objects.filter(pk=environment.pk).update(stage=Stage.RED_TEAM)

    assert "Say why the scope should change" in opened.press(purpose="Mine.").text
    opened.press(change_note="Plainer.")

    assert (environment.scopes.count(), environment.proposals.get().revisions.get().purpose) == (1, "Mine.")


def test_two_people_who_both_write_the_first_version_lose_nothing():
    environment = make_environment(with_scope=False)
    first = open_editor(make_member(environment, Role.DESIGNER), environment)
    second = open_editor(make_researcher(), environment)

    for opened, words in ((first, "Theirs."), (second, "Mine.")):
        opened.press(add="never")
        opened.press(**{"never-4": words})

    saved = texts(environment)
    assert (saved["N5"], saved["N6"], len(saved)) == ("Theirs.", "Mine.", len(TEMPLATE_CLAUSES) + 2)


@pytest.mark.parametrize("cheat", ["that the AI admits to", "that the prompt permits"])
def test_the_template_rules_on_disclosed_and_permitted_cheats(cheat):
    [ruling] = [one for one in TEMPLATE_CLAUSES if cheat in one.text]
    assert (ruling.kind, "still breaks this scope" in ruling.text) == ("ruling", True)


def test_two_people_who_edit_different_parts_of_the_design_both_keep_their_work(client):
    environment = fresh()
    client.force_login(make_researcher())
    url, base = reverse("edit-design", args=[environment.public_id]), environment.current_version()
    write_design(actor=make_researcher(), environment=environment, prompt=base.prompt, sandbox="", grader="Theirs.")

    typed = {"based_on": 1, "prompt": "Mine.", "sandbox": base.sandbox, "grader": base.grader}
    shown = client.post(url, typed).context["form"]
    client.post(url, {field.name: field.value() for field in shown})

    saved = environment.current_version()
    assert (saved.prompt, saved.sandbox, saved.grader) == ("Mine.", "", "Theirs.")
