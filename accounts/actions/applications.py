"""From an invited person to a vetted one: what they state about themselves, and the admin's answer."""

from collections.abc import Iterable
from datetime import datetime

from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from accounts.access import admins
from accounts.actions.rules import check_admin, check_second_person, lock_site
from accounts.actions.vetting import vet
from accounts.languages import LANGUAGES
from accounts.models import Domain, User
from accounts.models.vetting import Application, Terms
from accounts.notifications.actions import notify
from accounts.trail import record
from accounts.vetting.paperwork import paperwork_of

MOST_WAITING = 10

State = Application.State


@transaction.atomic
def publish_terms(*, actor: User, text: str, based_on: int) -> Terms:
    """Everyone who accepted an earlier version is asked to accept this one, and keeps working meanwhile."""
    check_admin(actor)
    lock_site()
    current, text = Terms.current(), text.strip()
    if text == current.text:
        return current
    if not text:
        raise ValidationError("Enter the terms.")
    if based_on != current.number:
        raise ValidationError(
            f"Version {current.number} was published while you were editing. Compare it with yours, then publish again."
        )
    terms = Terms.objects.create(number=current.number + 1, text=text, author=actor)
    record(actor, "terms.published", terms, version=terms.number)
    notify(
        User.objects.filter(is_active=True, acceptances__isnull=False).distinct(),
        key=f"terms:{terms.number}",
        headline="The confidentiality terms have changed",
        path=reverse("accept-terms"),
    )
    return terms


@transaction.atomic
def accept_terms(*, actor: User, version: int) -> None:
    """`version` is the one that they read."""
    terms = Terms.current()
    if version != terms.number:
        raise ValidationError("The terms changed while you were reading. Please read them again.")
    if actor.acceptances.get_or_create(terms=terms)[1]:
        record(actor, "user.terms_accepted", actor, version=terms.number)


@transaction.atomic
def declare_conflicts(*, actor: User, organisations: Iterable[str] = (), details: str = "") -> None:
    spellings: dict[str, str] = {}
    for name in filter(None, (" ".join(name.split()) for name in organisations)):
        spellings.setdefault(name.casefold(), name)
    names = list(spellings.values())
    if any(len(name) > 120 for name in names):
        raise ValidationError("An organisation’s name may have 120 characters. Put each on its own line.")
    lock_site()
    latest = paperwork_of(actor).declaration
    if latest is None or (latest.organisations, latest.details) != (names, details):
        actor.declarations.create(organisations=names, details=details)
        record(actor, "user.conflicts_declared", actor, organisations=len(names))


@transaction.atomic
def state_languages(*, actor: User, languages: Iterable[str]) -> None:
    codes = sorted(set(languages))
    if not codes or not set(codes) <= LANGUAGES.keys():
        raise ValidationError("Choose at least one language from the list.")
    actor.languages = codes
    if User.objects.filter(pk=actor.pk).exclude(languages=codes).update(languages=codes):
        record(actor, "user.languages_stated", actor, languages=actor.language_names)


@transaction.atomic
def apply(*, actor: User, field: str, evidence: str, follows: Application | None = None) -> Application:
    """Also how a vetting is renewed. Applying again for a field that is still waiting replaces its evidence."""
    field, evidence = " ".join(field.split()), evidence.strip()
    if not (field and evidence):
        raise ValidationError("Name your field, and say how it can be checked that you know it.")
    lock_site()
    if missing := paperwork_of(actor).missing:
        raise ValidationError(f"First {missing[0].task}.")
    waiting = actor.applications.filter(state=State.WAITING)
    application = waiting.filter(field__iexact=field).first()
    if application and application.evidence == evidence:
        return application
    if application is None:
        if waiting.count() >= MOST_WAITING:
            raise ValidationError(f"You have {MOST_WAITING} applications waiting. Wait for an answer to those first.")
        unanswered = actor.applications.filter(state=State.SENT_BACK, follow_up=None)
        earlier = unanswered.filter(pk=follows.pk) if follows else unanswered.filter(field__iexact=field)
        application = Application(user=actor, field=field, follows=earlier.last())
    application.evidence = evidence
    application.save()
    record(actor, "user.applied", actor)
    notify(
        admins().exclude(pk=actor.pk),
        key=f"application:{application.pk}",
        headline="An application is waiting for your decision",
        path=reverse("decide-application", args=[application.public_id]),
    )
    return application


@transaction.atomic
def approve(*, actor: User, application: Application, domain: Domain, expires_at: datetime) -> None:
    if not _decide(actor, application, State.APPROVED, domain=domain):
        return
    vet(actor=actor, user=application.user, domain=domain, evidence=application.evidence, expires_at=expires_at)
    record(actor, "user.application_approved", application.user, domain=domain.name)
    key = f"application-decided:{application.pk}"
    notify([application.user], key=key, headline="Your application was approved", path=reverse("application"))


@transaction.atomic
def send_back(*, actor: User, application: Application, reason: str) -> None:
    if not reason.strip():
        raise ValidationError("Say what is missing, so that they can put it right.")
    if _decide(actor, application, State.SENT_BACK, reason=reason.strip()):
        record(actor, "user.application_sent_back", application.user)
        key = f"application-decided:{application.pk}"
        notify([application.user], key=key, headline="Your application was sent back", path=reverse("application"))


def _decide(actor: User, application: Application, state: Application.State, **outcome: object) -> bool:
    """False if this very decision was made already, as after a double click."""
    check_admin(actor)
    check_second_person(actor, application.user, "decide your own application")
    lock_site()
    this = Application.objects.filter(pk=application.pk)
    decided = this.filter(state=State.WAITING).update(
        state=state, decided_by=actor, decided_at=timezone.now(), **outcome
    )
    application.refresh_from_db()
    if not this.filter(state=state, **outcome).exists():
        raise ValidationError(f"{application.decided_by} has already decided this application.")
    return bool(decided)
