from datetime import timedelta

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from accounts.actions import vet
from accounts.actions.applications import declare_conflicts
from accounts.models import Organisation
from scopes.actions import grant_team
from scopes.models import Role
from tests.cast import make_admin, make_environment, make_member, make_researcher, make_user


def test_a_team_is_previewed_then_assigned_and_each_refusal_has_its_reason(client, db):
    environment, firm, admin = make_environment(rank=2), Organisation.objects.create(name="A firm"), make_admin()
    ready, unticked, uncleared = (make_user(rank, organisation=firm) for rank in (2, 2, 1))
    outsider, unvetted = make_user(), make_user(organisation=firm)
    working = make_member(environment, Role.AUDITOR, organisation=firm)
    for user in (ready, unticked, uncleared, outsider):
        vet(actor=admin, user=user, domain=environment.domain)
    declare_conflicts(actor=unticked, organisations=["Rival Labs"], details="For admins only.")
    client.force_login(make_researcher())
    url = reverse("grant-team", args=[environment.public_id])
    answers = {"organisation": firm.public_id, "role": "auditor", "expires_at": "2999-01-02"}

    preview = client.post(url, answers)
    assert ("Declared a conflict: Rival Labs." in preview.text, "For admins only" in preview.text) == (True, False)
    assert environment.grants.count() == 1

    answers |= {"confirm": "", "person": [user.public_id for user in (ready, working, uncleared, outsider)]}
    result = client.post(url, answers).context
    assert {person: done for person, done, _ in result["assigned"]} == {ready: "Assigned", working: "Extended"}
    reasons = {person: " ".join(found) for person, found in result["refused"]}
    assert reasons.keys() == {uncleared, unvetted}
    assert "is cleared for Standard" in reasons[uncleared]
    assert "is not vetted for Medicine" in reasons[unvetted]
    assert {done for _, done, _ in client.post(url, answers).context["assigned"]} == {"Already assigned"}
    assert sorted(environment.grants.values_list("user", "expires_at__year")) == [(ready.pk, 2999), (working.pk, 2999)]


def test_one_refusal_stops_nobody_else(db):
    environment = make_environment()
    unvetted, vetted = make_user(), make_member(environment, Role.AUDITOR)
    terms = {"environment": environment, "role": Role.SENIOR, "expires_at": timezone.now() + timedelta(days=9)}
    researcher = make_researcher()
    with CaptureQueriesContext(connection) as queries:
        outcome = grant_team(actor=researcher, people=[unvetted, vetted], **terms)
    assert sum('FROM "accounts_vetting"' in query["sql"] for query in queries) == 1  # Not once for each person.
    assert (list(outcome.refused), outcome.assigned) == ([unvetted], {vetted: "Assigned"})


def test_whoever_was_revoked_or_holds_another_role_starts_unticked(client, db):
    environment, firm = make_environment(), Organisation.objects.create(name="A firm")
    working, revoked, senior = (
        make_member(environment, role, organisation=firm) for role in ("auditor", "auditor", "senior")
    )
    revoked.grants.update(revoked_at=timezone.now())
    client.force_login(make_researcher())
    answers = {"organisation": firm.public_id, "role": "auditor", "expires_at": "2999-01-02"}
    page = client.post(reverse("grant-team", args=[environment.public_id]), answers).text
    assert [f'{user.public_id}" checked' in page for user in (working, revoked, senior)] == [True, False, False]
    assert "was revoked" in page
