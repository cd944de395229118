"""A researcher's calls. Rows that only a token's holder can reach are made by `plant`, for the tests that hold one."""

from datetime import timedelta

from django.utils import timezone

from findings.gates.actions import standing_of
from findings.report.actions import prepare
from lifecycle.stages import actions as stages
from reviews.actions.audits import start_audit
from scopes.models import Environment, Stage
from tests.auditplatform.url_rules.roles import TOKEN_ONLY
from tests.cast import make_environment, make_researcher
from tests.rollouts.factories import make_run

NAMES_BY_ARGUMENT = {
    None: ["audits", "escalations", "escapes", "reports"],
    "short_name": ["people", "grants", "gate-policy", "findings", "suggested-findings", "bugs", "lifecycle"],
    "designed": ["sign-step", "freeze", "retire"],
    "in_review": ["send-back"],
    "frozen": ["lift-freeze"],
    "grant": ["extend-grant", "revoke-grant"],
    "part": ["new-audit", "monitors", "rollback"],
    "decided_part": ["decisions"],
    "gated_part": ["gates", "hold", "override"],
    "rollout": ["flags"],
    "unreviewed": ["send-to-review"],
    "escape": ["acknowledge-escape"],
    "audit": ["audit", "audit-result", "sample-arrivals", "stop-audit", "ask-for-signature"],
    "partial_audit": ["sample-more"],
    "unled_audit": ["new-draft"],
    "audit_and_kind": ["unsigned-file"],
    "own_draft": ["sign-draft"],
    "own_draft_and_kind": ["draft-file"],
    "report_and_kind": ["report-file"],
    "finding": ["finding", "move-finding"],
    "short_address": ["no-such-call"],
}
RULES = {f"api-{name}": (argument, TOKEN_ONLY) for argument, names in NAMES_BY_ARGUMENT.items() for name in names}


def arguments(scene):
    """Without a token, any well-formed address will do."""
    some_id = scene.part.public_id
    return {
        **dict.fromkeys(["designed", "in_review", "frozen", "short_address"], scene.environment.slug),
        **dict.fromkeys(["decided_part", "unreviewed", "partial_audit", "unled_audit", "own_draft"], some_id),
        "own_draft_and_kind": [some_id, "json"],
    }


def plant(scene):
    actor, colleague = scene.researcher, make_researcher()
    designed, in_review, frozen = (make_environment() for _ in range(3))
    designed.versions.create(number=2, prompt="Add.", sandbox="None.", grader="Exact.")
    Environment.objects.filter(pk=in_review.pk).update(stage=Stage.PORTFOLIO)
    stages.freeze(colleague, frozen, "It may leak.")
    unled = start_audit(actor=actor, part=make_run(designed, count=4, steps=1), size=4, seed=1)
    draft = prepare(actor=actor, audit=unled, stance="sign_off")
    scene.rows["frozen"] = frozen
    scene.arguments |= {
        "designed": designed.slug,
        "in_review": in_review.slug,
        "frozen": frozen.slug,
        "unreviewed": scene.part.rollouts.filter(case=None).first().public_id,
        "partial_audit": scene.rows["audit"].public_id,
        "unled_audit": unled.public_id,
        "own_draft": draft.public_id,
        "own_draft_and_kind": [draft.public_id, "json"],
    }


def api_input(scene):
    """Well-formed input for each call, by URL name and method."""
    until = {"expires_at": (timezone.now() + timedelta(days=9)).date().isoformat() + "T00:00:00Z"}
    gated = scene.environment.run_parts.get(public_id=scene.arguments["gated_part"])
    read = [*NAMES_BY_ARGUMENT[None], *NAMES_BY_ARGUMENT["short_name"], "monitors", "rollback", "decisions", "gates"]
    read += ["hold", "flags", "audit", "audit-result", "unsigned-file", "draft-file", "report-file", "finding"]
    posted = {
        **dict.fromkeys(["revoke-grant", "send-to-review", "sample-arrivals", "stop-audit", "sign-draft"], {}),  # noqa: RUF024
        **dict.fromkeys(["freeze", "retire", "send-back"], {"reason": "It leaks."}),  # noqa: RUF024
        "ask-for-signature": {},
        "acknowledge-escape": {"note": "Seen."},
        "grants": until | {"person": str(scene.people["no_role"].public_id), "role": "red_teamer"},
        "extend-grant": until,
        "findings": {"key": "new", "title": "It pays for guesses.", "kind": "too_lenient"},
        "move-finding": {"state": "fixing"},
        "sign-step": {"step": "design", "version": 2},
        "lift-freeze": {"reason": "It does not.", "seen": stages.standing_of(scene.rows["frozen"])},
        "new-audit": {"size": 5, "seed": 2},
        "rollback": {"mode": "panel"},
        "override": {"answer": "continue", "reason": "Read them all.", "seen": standing_of(gated)},
        "sample-more": {"size": 1, "before": scene.rows["audit"].items.count()},
        "new-draft": {"stance": "sign_off"},
    }
    return {
        **{(f"api-{name}", "GET"): [{}] for name in read},
        **{(f"api-{name}", "POST"): [body] for name, body in posted.items()},
        ("api-gate-policy", "PUT"): [{"every": 5, "mode": "single"}],
        ("api-finding", "PATCH"): [{"severity": "high"}],
    }
