from datetime import timedelta

from django.utils import timezone

from accounts.actions import vet
from accounts.actions.applications import accept_terms, apply, declare_conflicts, state_languages
from accounts.models import User
from accounts.models.vetting import Terms
from auditplatform.demo.lab import Lab
from auditplatform.simulation.people import add_simulated
from scopes.actions import set_language


def fill(lab: Lab) -> None:
    for team in (lab.ward, lab.quiz):
        set_language(actor=lab.people["researcher"], environment=team.environment, language="en")
    for role in ("auditor", "senior", "lead", "red_teamer"):
        _do_paperwork(lab.people[role])

    domain = lab.ward.environment.domain
    assert domain
    applicant = add_simulated(lab.admin, "Simulated applicant", lab.ward.environment.tier, lab.vendor)
    _do_paperwork(applicant)
    state_languages(actor=applicant, languages=["en", "es"])
    details = "Simulated: I advise it on drug labels for two days a month."
    declare_conflicts(actor=applicant, organisations=["Example pharmacy software firm"], details=details)
    evidence = "Simulated: registered nurse, licence EXAMPLE-0001, with nine years on a children’s ward."
    apply(actor=applicant, field=domain.name, evidence=evidence)

    evidence = "Simulated: a vetting that is nearly due for renewal."
    soon = timezone.now() + timedelta(days=12)
    vet(actor=lab.admin, user=list(lab.ward.auditors)[-1], domain=domain, evidence=evidence, expires_at=soon)


def _do_paperwork(user: User) -> None:
    accept_terms(actor=user, version=Terms.current().number)
    declare_conflicts(actor=user)
    state_languages(actor=user, languages=["en"])
