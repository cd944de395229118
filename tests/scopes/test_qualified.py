"""Who is served work, and what those who are not are told."""

import random
from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils import timezone

from accounts.actions import require_exam, vet, waive_exam
from accounts.actions.applications import publish_terms, state_languages
from accounts.models import AuditEvent, Organisation, Qualification
from accounts.models.vetting import Application, Terms
from accounts.vetting.expiry import expiring_vettings
from auditplatform.demo import vetting as demo
from auditplatform.demo.lab import Lab
from auditplatform.simulation.team import Team
from reviews.actions.dispatch import next_assignment
from scopes.access import qualified_grants
from scopes.actions import grant, set_language
from scopes.eligibility import Eligibility
from scopes.models import Role
from tests.cast import make_admin, make_environment, make_member, make_researcher, make_user
from tests.reviews.work import Scene

pytestmark = pytest.mark.django_db


@pytest.fixture
def scene():
    scene = Scene(auditors=1, count=6)
    scene.start()
    return scene


def newcomer(scene, role):
    """Vetted, excused the exam and assigned by others, without ever having opened the application."""
    user, admin, environment = make_user(), make_admin(), scene.environment
    vet(actor=admin, user=user, domain=environment.domain)
    waive_exam(actor=admin, user=user, reason="Wrote the course.")
    until = timezone.now() + timedelta(days=30)
    grant(actor=scene.researcher, user=user, environment=environment, role=role, expires_at=until)
    return user


@pytest.mark.parametrize("role", [Role.AUDITOR, Role.LEAD, Role.RED_TEAMER])
def test_a_grant_opens_nothing_until_the_terms_are_accepted(client, scene, role):
    user, scope = newcomer(scene, role), reverse("scope", args=[scene.environment.public_id])
    client.force_login(user)
    home = client.get("/").text
    assert ("Please accept the confidentiality terms" in home, scene.environment.name in home) == (True, False)
    assert client.get(reverse("next-review")).context["idle"].url == reverse("accept-terms")
    assert client.get(scope).status_code == 404
    [wait] = Eligibility(scene.environment).waits(user, role)
    assert "confidentiality terms" in wait

    client.post(reverse("accept-terms"), {"accept": "on", "version": Terms.current().number})
    assert client.get(scope).status_code == 200
    assert bool(next_assignment(user)) == (role != Role.RED_TEAMER)
    assert Eligibility(scene.environment).waits(user, role) == []


def test_a_designer_is_not_asked_for_the_terms(client, scene):
    designer, eligibility = newcomer(scene, Role.DESIGNER), Eligibility(scene.environment)
    client.force_login(designer)
    assert client.get(reverse("scope", args=[scene.environment.public_id])).status_code == 200
    assert eligibility.waits(designer, Role.DESIGNER) + eligibility.notes(designer) == []


def test_work_waits_for_the_exam_or_a_waiver_with_a_reason(client, scene):
    user, admin = make_member(scene.environment, Role.AUDITOR, qualified=False), make_admin()
    client.force_login(user)
    assert client.get(reverse("next-review")).context["idle"].url == reverse("course")
    client.force_login(scene.researcher)
    assert "Has not passed the exam" in client.get(reverse("grants", args=[scene.environment.public_id])).text

    client.force_login(admin)
    url = reverse("waive-exam", args=[user.public_id])
    client.post(url, {"reason": " "})
    assert next_assignment(user) is None
    for _ in range(2):
        client.post(url, {"reason": "Wrote the course."})
    event = AuditEvent.objects.get(kind="user.exam_waived")
    assert (event.actor, event.details, user.qualifications.get().waived_by) == (
        admin,
        {"reason": "Wrote the course."},
        admin,
    )
    assert next_assignment(user)


def test_an_admin_can_end_a_waiver_but_not_a_pass_and_waives_nothing_for_themselves():
    environment, admin = make_environment(), make_admin()
    passed, waived = make_member(environment, Role.AUDITOR), make_member(environment, Role.SENIOR, qualified=False)
    waive_exam(actor=admin, user=waived, reason="Wrote the course.")
    assert qualified_grants().count() == 2
    for user in (passed, waived):
        require_exam(actor=admin, user=user)
    assert qualified_grants().get().user == passed
    with pytest.raises(ValidationError, match="your own exam"):
        waive_exam(actor=admin, user=admin, reason="I know it.")


def test_work_is_served_only_in_a_language_that_they_read(client, scene):
    [user] = scene.auditors
    set_language(actor=scene.researcher, environment=scene.environment, language="fr")
    state_languages(actor=user, languages=["en"])
    client.force_login(user)
    idle = client.get(reverse("next-review")).context["idle"]
    assert (idle.headline, idle.url) == ("You are assigned to a task in French", reverse("state-languages"))
    client.post(idle.url, {"languages": ["en", "fr"]})
    assert next_assignment(user)


@pytest.mark.parametrize("language", ["", "fr"])
def test_the_reasons_given_agree_with_the_rule(client, language):
    environment = make_environment()
    people = [
        make_member(environment, Role.AUDITOR, qualified=qualified, languages=languages)
        for qualified in (True, False)
        for languages in ([], ["de", "fr"], ["de"])
    ]
    client.force_login(make_researcher())
    settings = {"name": "A", "tier": environment.tier_id, "domain": environment.domain_id, "language": language}
    saved = client.post(reverse("environment-settings", args=[environment.public_id]), settings, follow=True)
    assert ("This put 2 grants on hold" in saved.text) == bool(language)
    environment.refresh_from_db()
    served = {grant.user for grant in qualified_grants()}
    assert served == set(people[1:2] if language else people[:3])
    assert served == {user for user in people if not Eligibility(environment).waits(user, Role.AUDITOR)}


def test_those_who_were_reviewing_keep_working_with_no_languages_and_no_terms(scene):
    auditor = newcomer(scene, Role.AUDITOR)
    lapsed, revoked = (make_member(scene.environment, Role.AUDITOR) for _ in range(2))
    lapsed.grants.update(expires_at=timezone.now() - timedelta(days=1))
    revoked.grants.update(revoked_at=timezone.now())
    make_member(scene.environment, Role.DESIGNER)
    Qualification.objects.all().delete()
    assert next_assignment(auditor) is None

    for _ in range(2):
        import_module("scopes.migrations.0006_qualify_earlier_reviewers").qualify_earlier_reviewers(apps, None)
    assert sorted(Qualification.objects.values_list("user", "basis")) == [
        (user.pk, "earlier_work") for user in (scene.senior, *scene.auditors, auditor, lapsed)
    ]
    publish_terms(actor=make_admin(), text="New terms.", based_on=1)
    set_language(actor=scene.researcher, environment=scene.environment, language="fr")
    assert next_assignment(auditor)


def test_the_demo_leaves_the_admin_an_application_and_a_renewal_and_stops_nobody():
    environment = make_environment()
    people = {role: make_member(environment, role) for role in ("auditor", "senior", "lead", "red_teamer")}
    rng, simulated = random.Random(0), make_member(environment, Role.AUDITOR)
    simulated.is_simulated = True
    simulated.save()
    team = Team(environment, {}, rng, people["senior"], {simulated: "good"})
    vendor = Organisation.objects.create(name="A firm")
    demo.fill(Lab(make_admin(), people | {"researcher": make_researcher()}, vendor, team, team, rng))
    assert (Application.objects.get().state, expiring_vettings().get().user) == ("waiting", simulated)
    assert qualified_grants().count() == 4
