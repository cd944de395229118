from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils import timezone

from accounts.access import current_vettings, open_applications_of
from accounts.actions import applications as actions
from accounts.models import AuditEvent, Domain, Organisation
from accounts.models.vetting import Terms
from tests.cast import make_admin, make_user

pytestmark = pytest.mark.django_db

NEXT_YEAR = timezone.now() + timedelta(days=365)


def applied(user=None, field="Medicine"):
    user = user or make_user()
    actions.accept_terms(actor=user, version=Terms.current().number)
    actions.declare_conflicts(actor=user, organisations=["Rival Labs"], details="I hold its shares.")
    actions.state_languages(actor=user, languages=["en"])
    return actions.apply(actor=user, field=field, evidence="Licence 123.")


def decide(client, application, **answers):
    return client.post(reverse("decide-application", args=[application.public_id]), answers)


def headlines(user):
    return list(user.notifications.order_by("pk").values_list("headline", flat=True))


def test_each_step_leads_to_the_next_and_an_admin_approves_until_a_date(client):
    user, admin, domain = make_user(), make_admin(), Domain.objects.create(name="Medicine")
    client.force_login(user)
    assert "Start your application" in client.get("/").text
    assert client.get(reverse("give-evidence")).url == reverse("accept-terms")
    url = reverse("accept-terms")
    for answers in [
        {"accept": "on", "version": 1},
        {"organisations": " Rival  Labs\r\n\r\nrival labs\r\nAcme, Inc.", "details": "Shares."},
        {"languages": ["fr", "en"]},
        {"field": "medicine", "evidence": "Licence 123."},
    ]:
        url = client.post(url, answers).url
    assert "Waiting for an admin" in client.get(url).text
    user.refresh_from_db()
    assert (user.languages, user.declarations.get().organisations) == (["en", "fr"], ["Rival Labs", "Acme, Inc."])
    assert headlines(admin) == ["An application is waiting for your decision"]

    client.force_login(admin)
    application = user.applications.get()
    assert client.get(admin.notifications.get().path).context["approval"].initial == {"domain": domain}
    assert decide(client, application, decision="approve", domain=domain.pk).status_code == 200  # No expiry.
    for _ in range(2):
        done = decide(client, application, decision="approve", domain=domain.pk, expires_at="2999-01-02")
        assert done.url == reverse("applications")
    vetting = user.vettings.get()
    assert (vetting.domain, vetting.evidence, vetting.expires_at.year) == (domain, "Licence 123.", 2999)
    assert headlines(user) == ["Your application was approved"]
    assert list(AuditEvent.objects.order_by("pk").values_list("kind", flat=True)) == [
        "user.terms_accepted",
        "user.conflicts_declared",
        "user.languages_stated",
        "user.applied",
        "user.vetted",
        "user.application_approved",
    ]


def test_nobody_applies_before_accepting_the_terms():
    with pytest.raises(ValidationError, match="First accept the confidentiality terms"):
        actions.apply(actor=make_user(), field="Law", evidence="A degree.")


@pytest.mark.parametrize("answers", [{}, {"none": "on", "details": "Shares."}, {"organisations": "x" * 121}])
def test_a_declaration_that_says_nothing_or_contradicts_itself_is_refused(client, answers):
    user = make_user()
    client.force_login(user)
    assert client.post(reverse("declare-conflicts"), answers).context["form"].errors
    assert not user.declarations.exists()


def test_an_application_sent_back_shows_the_reason_and_can_be_answered(client):
    application, admin = applied(), make_admin()
    client.force_login(admin)
    assert decide(client, application, decision="send_back", reason=" ").status_code == 200
    decide(client, application, decision="send_back", reason="Who issued the licence?")
    domain = Domain.objects.create(name="Medicine")
    late = decide(client, application, decision="approve", domain=domain.pk, expires_at="2999-01-02")
    assert "has already decided" in late.text
    assert not current_vettings().exists()

    client.force_login(application.user)
    url = reverse("amend-application", args=[application.public_id])
    assert url in client.get("/").text
    assert "Who issued the licence?" in client.get(url).text
    client.post(url, {"field": "Nursing", "evidence": "Licence 123, from the nursing council."})
    again = open_applications_of(application.user).get()
    assert (again.field, again.state, again.follows) == ("Nursing", "waiting", application)


def test_evidence_changed_after_the_admin_read_it_is_not_approved(client):
    application, domain = applied(), Domain.objects.create(name="Medicine")
    client.force_login(make_admin())
    read = client.get(reverse("decide-application", args=[application.public_id])).context["fingerprint"]
    assert actions.apply(actor=application.user, field="MEDICINE", evidence="Something else.") == application
    refused = decide(client, application, decision="approve", domain=domain.pk, expires_at="2999-01-02", read=read)
    assert "just changed their evidence" in refused.text
    assert not current_vettings().exists()


def test_an_admin_does_not_approve_their_own_application():
    admin = make_admin()
    with pytest.raises(ValidationError, match="cannot decide your own"):
        actions.approve(
            actor=admin, application=applied(admin), domain=Domain.objects.create(name="Law"), expires_at=NEXT_YEAR
        )


def test_renewal_starts_from_their_own_words_and_replaces_the_vetting(client):
    application, admin, domain = applied(field="Nursing"), make_admin(), Domain.objects.create(name="Medicine")
    user = application.user
    actions.approve(actor=admin, application=application, domain=domain, expires_at=timezone.now() + timedelta(days=3))
    user.vettings.update(evidence="An admin’s private note.")
    client.force_login(user)
    url = reverse("renew-vetting", args=[user.vettings.get().public_id])
    assert url in client.get("/").text
    assert client.get(url).context["form"].initial == {"field": "Medicine", "evidence": "Licence 123."}
    client.post(url, {"evidence": "Licence 123, renewed."})
    assert url not in client.get("/").text
    actions.approve(actor=admin, application=user.applications.last(), domain=domain, expires_at=NEXT_YEAR)
    assert list(current_vettings().values_list("evidence", "expires_at")) == [("Licence 123, renewed.", NEXT_YEAR)]


def test_new_terms_are_asked_for_and_only_the_version_read_can_be_accepted(client):
    user = applied().user
    client.force_login(make_admin())
    client.post(reverse("edit-terms"), {"text": "Tell nobody.", "version": 1})
    stale = client.post(reverse("edit-terms"), {"text": "Tell no one.", "version": 1})
    assert "published while you were editing" in stale.text
    assert "Tell no one." in stale.text
    assert headlines(user) == ["The confidentiality terms have changed"]

    client.force_login(user)
    assert "Please accept the confidentiality terms" in client.get("/").text
    assert "changed while you were reading" in client.post(reverse("accept-terms"), {"accept": "on", "version": 1}).text
    client.post(reverse("accept-terms"), {"accept": "on", "version": 2})
    assert sorted(user.acceptances.values_list("terms__number", flat=True)) == [1, 2]


def test_an_applicant_sees_no_list_of_domains_and_their_manager_no_conflicts(client):
    Domain.objects.create(name="Secret subject")
    firm = Organisation.objects.create(name="A firm")
    user = applied(make_user(organisation=firm)).user
    client.force_login(user)
    for name in ("application", "give-evidence"):
        assert "Secret subject" not in client.get(reverse(name)).text
    for reader, sees in [(make_admin(), True), (make_user(is_vendor_manager=True, organisation=firm), False)]:
        client.force_login(reader)
        page = client.get(reverse("person", args=[user.public_id])).text
        assert ("Accepted version 1" in page, "Rival Labs" in page, "its shares" in page) == (True, sees, sees)
