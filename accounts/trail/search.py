"""Finding lines among millions: each filter has an index, nothing is counted, and pages go on from a line."""

from collections.abc import Iterator
from datetime import date, datetime, time
from typing import Any

from django import forms
from django.db import connection
from django.db.models import Q, QuerySet
from django.db.models.fields.json import KT
from django.utils import timezone

from accounts.forms.fields import DayInput, PersonField
from accounts.models import AuditEvent, User
from accounts.secrets import LostKey, seal, unseal
from accounts.sentences import noun_of, words
from accounts.trail.lines import is_export

LINES_AT_A_TIME = 2000
# Steps from one kind to the next in the index. DISTINCT would read every line.
KINDS = """
    WITH RECURSIVE kinds AS (
        SELECT min(kind) AS kind FROM accounts_auditevent
        UNION ALL
        SELECT (SELECT min(kind) FROM accounts_auditevent WHERE kind > kinds.kind) FROM kinds WHERE kind IS NOT NULL
    ) SELECT kind FROM kinds WHERE kind IS NOT NULL
"""
CANARY_NOUNS = ("canary.", "case.", "transcript.")


def may_be_served_canaries(user: User) -> bool:
    """A researcher can list them, and so never is."""
    live = user.grants.filter(role="auditor", revoked_at=None, expires_at__gt=timezone.now())
    return not user.is_researcher and live.exists()


def events_for(user: User) -> QuerySet[AuditEvent]:
    """What follows a verdict, or does not, would tell an admin who also audits whether it was on a canary."""
    if not user.is_admin:
        return AuditEvent.objects.none()
    if not may_be_served_canaries(user):
        return AuditEvent.objects.all()
    telling = Q.create([("kind__startswith", noun) for noun in CANARY_NOUNS], Q.OR)
    return AuditEvent.objects.exclude(telling).exclude(actor=None)


class TrailFilter(forms.Form):
    about = forms.ChoiceField(required=False)
    person = PersonField(
        User.objects.all(), label="By or about", to_field_name="public_id", required=False, empty_label="Anyone"
    )
    since = forms.DateField(label="From", required=False, widget=DayInput)
    until = forms.DateField(label="To", required=False, widget=DayInput)
    id = forms.CharField(label="Id, or its start", required=False, max_length=40)
    after = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: Any, *, reader: User) -> None:
        super().__init__(data)
        self.events, self.is_withheld = events_for(reader), may_be_served_canaries(reader)
        kinds = [kind for kind in _kinds() if not (self.is_withheld and kind.startswith(CANARY_NOUNS))]
        self.kinds = {
            "reads": [kind for kind in kinds if kind.endswith(".read")],
            "exports": [kind for kind in kinds if is_export(kind)],
        }
        for kind in kinds:
            self.kinds.setdefault(noun_of(kind), []).append(kind)
        choices = [("", "Anything"), *((name, words(name).capitalize()) for name in self.kinds)]
        self.fields["about"] = forms.ChoiceField(choices=choices, required=False)

    def clean_after(self) -> AuditEvent | None:
        try:
            place = unseal(self.cleaned_data["after"])
        except LostKey:
            return None  # An old or damaged link leads to the newest lines.
        return self.events.filter(pk=place).first() if place.isdecimal() and len(place) < 19 else None

    def matching(self) -> QuerySet[AuditEvent]:
        """Newest first."""
        events, wanted = self.events, self.cleaned_data
        if about := wanted["about"]:
            events = events.filter(kind__in=self.kinds[about])
        if person := wanted["person"]:
            events = events.filter(Q(actor=person) | Q(target_type="user", target_id=str(person.public_id)))
        if since := wanted["since"]:
            events = events.filter(at__gte=_moment(since, time.min))
        if until := wanted["until"]:
            events = events.filter(at__lte=_moment(until, time.max))
        if start := wanted["id"].lower():
            events = events.alias(environment=KT("details__environment"))
            events = events.filter(Q(target_id__startswith=start) | Q(environment__startswith=start))
        return events.select_related("actor").order_by("-at", "-pk")


def place_of(event: AuditEvent) -> str:
    """For `after`. It is sealed, since ids would show how many lines are withheld."""
    return seal(str(event.pk))


def older(events: QuerySet[AuditEvent], last: AuditEvent | None) -> QuerySet[AuditEvent]:
    return events.filter(Q(at__lt=last.at) | Q(pk__lt=last.pk), at__lte=last.at) if last else events


def in_batches(events: QuerySet[AuditEvent]) -> Iterator[list[AuditEvent]]:
    """A query for each, so that a slow download holds no cursor and no snapshot."""
    last = None
    while batch := list(older(events, last)[:LINES_AT_A_TIME]):
        yield batch
        last = batch[-1]


def _kinds() -> list[str]:
    with connection.cursor() as cursor:
        cursor.execute(KINDS)
        return [kind for (kind,) in cursor.fetchall()]


def _moment(day: date, at: time) -> datetime:
    return datetime.combine(day, at, timezone.get_current_timezone())
