from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from accounts.access import require
from accounts.models import User
from accounts.notifications.actions import notify
from accounts.trail import record
from findings.audits.access import followers_of
from findings.report import access
from findings.report.contents import next_number, signature_of
from findings.report.files import CONTENT_TYPES, bundle_of, digest_of
from findings.report.models import Draft, File, Ground, Report, SignatureRequest, Stance
from reviews.models import Audit
from rollouts.models import RunPart

FRESH_FOR = timedelta(days=1)
FOR_THE_LEAD = "This environment has a lead auditor, so the report is theirs to sign."
NO_REASON = "Say what you disagree with. The report prints it word for word."


@transaction.atomic
def ask_for_signature(*, actor: User, audit: Audit) -> None:
    require(actor.is_researcher)
    audit = get_object_or_404(access.reportable_audits(actor), pk=audit.pk)
    _take_turn(audit)
    leads = access.leads_of(audit.part.environment)
    if not leads.exists():
        raise ValidationError("This environment has no lead auditor to ask.")
    if access.open_requests(actor).filter(audit=audit).exists():
        return
    request = SignatureRequest.objects.create(audit=audit, asked_by=actor)
    record(actor, "audit.signature_requested", audit)
    path = reverse("audit-report", args=[audit.public_id])
    notify(leads, key=f"signature:{request.pk}", headline="A report is waiting for your signature.", path=path)


def prepare(*, actor: User, audit: Audit, stance: str, statement: str = "") -> Draft:
    """Stores the files as they would be signed, for the signer to read."""
    audit = get_object_or_404(access.reportable_audits(actor), pk=audit.pk)
    if not access.may_sign(actor, audit.part.environment):
        raise ValidationError(FOR_THE_LEAD)
    statement = statement.replace("\r\n", "\n").strip()
    if Stance(stance) == Stance.DISSENT and not statement:
        raise ValidationError(NO_REASON)
    bundle = bundle_of(actor, audit, signature_of(actor, stance, statement))
    with transaction.atomic():
        draft = Draft.objects.create(
            audit=audit,
            number=bundle.data["number"],
            signer=actor,
            by_lead=not actor.is_researcher,
            stance=stance,
            statement=statement,
            headline=bundle.data["headline"],
            marks=bundle.data["marks"],
            digest=digest_of(bundle.files["html"]),
        )
        File.objects.bulk_create(File(draft=draft, kind=kind, content=data) for kind, data in bundle.files.items())
        Ground.objects.bulk_create((Ground(draft=draft, decision_id=pk) for pk in bundle.decisions), batch_size=5_000)
        record(actor, "audit.report_drafted", audit)
    return draft


def obstacle_to(draft: Draft) -> str | None:
    """Why it can no longer be signed as it is."""
    if not access.may_sign(draft.signer, draft.audit.part.environment):
        return FOR_THE_LEAD
    if draft.by_lead == draft.signer.is_researcher:
        return "Your role has changed since this was prepared."
    if draft.number != next_number(draft.audit):
        return "Another report on this run was signed after this was prepared."
    if access.lost_grounds().filter(draft=draft).exists():
        return "A decision that this rests on was reopened or changed after it was prepared."
    if timezone.now() - draft.created_at > FRESH_FOR:
        return "This was prepared more than a day ago."
    return None


@transaction.atomic
def sign(*, actor: User, draft: Draft) -> Report:
    draft = get_object_or_404(access.drafts_for(actor), pk=draft.pk)
    _take_turn(draft.audit)
    if report := Report.objects.filter(draft=draft).first():
        return report  # A double click.
    if obstacle := obstacle_to(draft):
        raise ValidationError(f"Nothing was signed. {obstacle}")
    report = Report.objects.create(draft=draft)
    record(actor, "report.signed", report, third_party=draft.by_lead, digest=draft.digest)
    notify(
        followers_of(draft.audit).exclude(pk=actor.pk),
        key=f"report:{report.pk}",
        headline="A report was signed.",
        path=reverse("report", args=[report.public_id]),
    )
    return report


def fetch_signed(*, actor: User, report: Report, kind: str) -> bytes:
    report = get_object_or_404(access.reports_for(actor), pk=report.pk)
    file = get_object_or_404(report.draft.files, kind=kind)
    record(actor, "report.downloaded", report, format=kind)
    return bytes(file.content)


def fetch_prepared(*, actor: User, draft: Draft, kind: str) -> bytes:
    draft = get_object_or_404(access.drafts_for(actor), pk=draft.pk)
    file = get_object_or_404(draft.files, kind=kind)
    record(actor, "audit.draft_downloaded", draft.audit, format=kind)
    return bytes(file.content)


def fetch_unsigned(*, actor: User, audit: Audit, kind: str) -> bytes:
    """From the cases as they stand."""
    require(kind in CONTENT_TYPES)
    audit = get_object_or_404(access.reportable_audits(actor), pk=audit.pk)
    content = bundle_of(actor, audit).files[kind]
    record(actor, "audit.draft_downloaded", audit, format=kind)
    return content


def _take_turn(audit: Audit) -> None:
    """Reports are numbered within the part."""
    RunPart.objects.select_for_update(no_key=True, of=["self"]).get(pk=audit.part_id)
