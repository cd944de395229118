"""The audit trail in words. A `noun.verb` kind reads well with no entry here, so other apps need not register."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from string import Formatter

from django.utils import dateformat

from accounts.models import AuditEvent, User

UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
MOMENT = re.compile(r"\d{4}-\d\d-\d\dT")

SENTENCES = {
    "user.created": "Created the account of {target}",
    "user.renamed": "Renamed {before} to {after}",
    "user.moved": "Changed the organisation of {target} from {before} to {after}",
    "user.clearance_changed": "Changed the clearance of {target} from {before} to {after}",
    "user.role_given": "Gave {target} the role {role}",
    "user.role_removed": "Took the role {role} from {target}",
    "user.deactivated": "Deactivated {target}",
    "user.reactivated": "Reactivated {target}",
    "user.vetted": "Vetted {target} for {domain}",
    "user.vetting_withdrawn": "Withdrew the vetting of {target} for {domain}",
    "user.password_link_made": "Made a password link for {target}",
    "user.password_reset": "Set a new password through a link",
    "user.password_changed": "Changed their password",
    "user.signed_in": "Signed in",
    "user.sign_in_failed": "A wrong password was given for {target}",
    "user.openid_linked": "Tied their account to their OpenID identity",
    "user.second_factor_added": "Set up an authenticator app",
    "user.second_factor_removed": "Removed their authenticator app",
    "user.second_factor_reset": "Reset the authenticator app and recovery codes of {target}",
    "user.second_factor_failed": "A wrong code was given for {target}",
    "user.recovery_code_used": "Used a recovery code",
    "user.recovery_codes_replaced": "Made new recovery codes",
    "user.tokens_revoked": "Revoked the API tokens of {target}",
    "user.offboarded": "Off-boarded {target}",
    "second_factor.required": "Required two-step sign-in of everyone cleared for {tier} or higher",
    "second_factor.made_optional": "Made two-step sign-in optional for everyone",
    "user.exam_waived": "Waived the exam for {target}",
    "user.exam_required": "Required {target} to pass the exam",
    "user.terms_accepted": "Accepted version {version} of the confidentiality terms",
    "user.conflicts_declared": "Declared their conflicts of interest",
    "user.languages_stated": "Stated their languages: {languages}",
    "user.applied": "Applied to be vetted",
    "user.application_approved": "Approved the application of {target} for {domain}",
    "user.application_sent_back": "Sent back the application of {target}",
    "terms.published": "Published version {version} of the confidentiality terms",
    "environment.language_changed": "Changed the language of {target}",
    "invitation.created": "Invited {email}",
    "invitation.withdrawn": "Withdrew the invitation of {email}",
    "invitation.accepted": "Accepted their invitation",
    "invitation.first_link_made": "Made a link for the first account",
    "site.backup_exported": "Made a backup",
    "site.restored": "Restored the backup of {made_at}",
    "single_person_mode.enabled": "Switched single-person mode on",
    "single_person_mode.disabled": "Switched single-person mode off",
    **{f"{noun}.added": f"Added the {noun} {{name}}" for noun in ("tier", "domain", "organisation")},
    **{f"{noun}.renamed": f"Renamed the {noun} {{before}} to {{after}}" for noun in ("tier", "domain", "organisation")},
    "environment.created": "Created {target}",
    "environment.renamed": "Renamed {target}",
    "environment.tier_changed": "Moved {target} from {before} to {after}",
    "environment.domain_changed": "Changed the domain of {target}",
    "environment.pass_mark_changed": "Changed the pass mark of {target}",
    "environment.reward_chosen": "Changed the reward of {target}",
    "environment.design_written": "Wrote version {version} of the design of {target}",
    "assistant.allowed": "Allowed the assistant to send transcripts up to the tier {tier} to {model} at {address}",
    "assistant.removed": "Removed the assistant's endpoint {address}",
    "assistant.tested": "Tested the assistant's endpoint {address}",
    "assistant.asked": "Sent a question and a transcript of {target} to {address}",
    "scope.tagged": "Changed the behaviour tags of {target}",
    "portfolio.concern_recorded": "Recorded the portfolio {target}",
    "portfolio.concern_changed": "Marked the portfolio {target} as {state}",
    "environment.exported": "Exported {target} by way of {via}",
    "environment.imported": "Imported a file into {target} by way of {via}",
    "scope.saved_alone": "Saved version {version} of the scope of {target} without approval, in single-person mode",
    "scope.written": "Wrote version {version} of the scope of {target}",
    "assignment.score_seen": "Saw the score of {target}, and {siblings} other attempts",
    "flawreport.sent": "Sent {target}",
    "flawreport.withdrawn": "Withdrew {target}",
    "flawreport.acknowledged": "Acknowledged {target}",
    "environment.bug_policy_set": "Changed the policy for bug reports in {target}",
    "environment.detour_expected": "Noted that a run may move into or out of {target} because of a freeze",
    "environment.bug_reports_filed": "Took in models' bug reports for {target}",
    "environment.bug_reports_timed_out": "Gave the default outcome to overdue bug reports in {target}",
    "bugreport.seen": "Saw the score of {target}",
    "transcript.read": "Read the transcript of {target}",
    "scope.read": "Read the scope of environment {environment}",
    "assignment.read": "Read the transcript and scope of {target}",
    "file.downloaded": "Downloaded a file from the page {page}",
    "trail.exported": "Exported the audit trail",
    "trail.verified": "Checked {lines} lines of the audit trail. Faults found: {faults}",
    "ruling.made": "Wrote {target}",
    "user.email_switched_on": "Switched their e-mail on",
    "user.email_switched_off": "Switched their e-mail off",
    "user.test_email_sent": "Sent themselves a test e-mail",
    "deadlines.changed": "Gave seniors {senior_hours} hours for a case, and researchers {researcher_hours}",
    "case.climbed": "Sent the overdue {target} to the researchers",
    "case.rerouted": "Left {target} to someone else, as outside their expertise",
    "lesson.tried": "Tried an exercise in the lesson {lesson}",
    "lesson.finished": "Finished the lesson {lesson}",
    "rate.set": "Set a rate of {amount} {currency} from {starts_on}",
    "hours.disputed": "Disputed their hours of {day} by {minutes} minutes",
    "hours.dispute_answered": "Answered a dispute about hours, with an adjustment of {minutes} minutes",
    "statement.exported": "Exported a statement from {first} to {last}",
    "auditor.refreshed": "Finished the refresher",
    "auditor.appealed": "Appealed against their pause",
    "auditor.kept_paused": "Kept the pause of {target}",
    "pause.advised": "Advised on {target}",
    "user.exam_try_allowed": "Allowed {target} another try at the exam",
    "user.qualified": "Qualified {target} by {basis}",
    "practice.started": "Started the practice",
    "practice.answered": "Answered practice case {number}",
    "practice.finished": "Finished the practice",
    "exam.started": "Started the exam",
    "exam.answered": "Answered exam case {number}",
    "exam.passed": "Passed the exam with {right} of {cases}",
    "exam.failed": "Did not pass the exam, with {right} of {cases}",
    "audit.flags_moved_up": "Sent {rollouts} flagged rollouts to people first, for {target}",
    "run.decisions_exported": "Exported {decisions} decisions of {target}",
    "grant.given": "Assigned {target} as {role} in environment {environment}",
    "grant.extended": "Moved the end date of {target} as {role} in environment {environment}",
    "grant.ended_by_conflict": "A conflict of interest ended the grant of {target} as {role} in {environment}",
    "exposure.limits_set": "Changed the limits on how many environments an outsider may know",
    "exposure.accepted": "Accepted that {target} knows {environments} environments",
    "grant.revoked": "Revoked the grant of {target} as {role} in environment {environment}",
}


@dataclass(frozen=True)
class Line:
    at: datetime
    actor: User | None
    kind: str
    sentence: str
    details: list[tuple[str, str]]


def noun_of(kind: str) -> str:
    return kind.partition(".")[0]


def words(name: str) -> str:
    return re.sub(r"[._]", " ", name)


def describe(events: Sequence[AuditEvent]) -> list[Line]:
    """Only people are looked up by name. All else goes by id, since the reader may not be cleared for it."""
    ids = {event.target_id for event in events if event.target_type == "user"}
    names = {str(id): name for id, name in User.objects.filter(public_id__in=ids).values_list("public_id", "name")}
    return [_line(event, names.get(event.target_id)) for event in events]


def _line(event: AuditEvent, person: str | None) -> Line:
    details = {key: _show(value) for key, value in event.details.items()}
    target = person or f"{event.target_type} {_show(event.target_id)}"
    pattern = SENTENCES.get(event.kind, "")
    used = {field for _, field, _, _ in Formatter().parse(pattern) if field} - {"target"}
    if pattern and used <= details.keys():
        sentence = pattern.format_map({**details, "target": target})
    else:
        used = set()
        noun, _, verb = event.kind.partition(".")
        plain = f"{target} {words(verb)}" if noun == event.target_type else f"{words(event.kind)}: {target}"
        sentence = plain[0].upper() + plain[1:]
    rest = [(words(key), value) for key, value in details.items() if key not in used]
    return Line(event.at, event.actor, event.kind, sentence, rest)


def _show(value: object) -> str:
    match value:
        case None | [] | "":
            return "none"
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:g}"
        case list():
            return ", ".join(map(_show, value))
        case dict():
            return ", ".join(f"{words(key)} {_show(inner)}" for key, inner in value.items())
        case str() if UUID.fullmatch(value):
            return value[:8]
        case str() if MOMENT.match(value):
            try:
                return dateformat.format(datetime.fromisoformat(value), "j M Y, H:i")
            except ValueError:
                return value
    return str(value)
