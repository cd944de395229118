"""Every call under /api/v1/. Each view lives in the app that it reads."""

from django.urls import path, re_path
from drf_spectacular.views import SpectacularAPIView
from rest_framework.views import APIView

from findings.audits import api as audits
from findings.gates.api import researcher as holds
from findings.gates.api import trainer as gates
from findings.register.api import findings, regression
from findings.report import api as reports
from findings.rollback import api as rollback
from lifecycle.bugs.api import researcher as bugs
from lifecycle.bugs.api import trainer as bug_reports
from lifecycle.exchange.api import environments, proposals
from lifecycle.stages.api import researcher as stages
from lifecycle.stages.api import trainer as clearance
from reviews import api as cases
from rollouts.api import scans
from rollouts.api import views as rollouts
from rollouts.lineage import api as lineage
from rollouts.monitoring import api as monitors
from scopes.api import grants
from scopes.api.calls import NoSuchCall

# By the start of the address: the rest of it, the view, and the URL's name after "api-".
CALLS: dict[str, list[tuple[str, type[APIView], str]]] = {
    "": [
        ("schema/", SpectacularAPIView, "schema"),
        ("environments/", environments.Environments, "environments"),
        ("cleared/", clearance.Cleared, "cleared"),
        ("rollouts/", rollouts.Rollouts, "rollouts"),
        ("gate/", gates.GateQuestion, "gate"),
        ("gate/schedule/", gates.GateSchedule, "gate-schedule"),
        ("bug-reports/", bug_reports.BugReports, "bug-reports"),
        ("bug-reports/briefing/", bug_reports.Briefing, "bug-briefing"),
        ("bug-reports/<uuid:public_id>/", bug_reports.OneBugReport, "bug-report"),
        ("checkpoints/", lineage.Checkpoints, "checkpoints"),
        ("parents/", lineage.Parents, "parents"),
        ("scans/", scans.Scans, "scans"),
        ("runs/", rollouts.Runs, "runs"),
        ("audits/", audits.Audits, "audits"),
        ("escalations/", cases.Escalations, "escalations"),
        ("escapes/", cases.Escapes, "escapes"),
        ("escapes/<uuid:public_id>/acknowledge/", cases.EscapeAcknowledgement, "acknowledge-escape"),
        ("grants/<uuid:public_id>/extend/", grants.GrantExtension, "extend-grant"),
        ("grants/<uuid:public_id>/revoke/", grants.GrantRevocation, "revoke-grant"),
        ("drafts/<uuid:public_id>/files/<slug:kind>/", reports.DraftFile, "draft-file"),
        ("drafts/<uuid:public_id>/sign/", reports.DraftSignature, "sign-draft"),
        ("reports/", reports.SignedReports, "reports"),
        ("reports/<uuid:public_id>/files/<slug:kind>/", reports.SignedFile, "report-file"),
    ],
    "environments/<slug:slug>/": [
        ("", environments.OneEnvironment, "environment"),
        ("versions/", environments.Designs, "designs"),
        ("versions/<int:number>/", environments.OneDesign, "design"),
        ("scopes/", environments.Scopes, "scopes"),
        ("scopes/<int:number>/", environments.OneScope, "scope"),
        ("proposals/", proposals.Proposals, "proposals"),
        ("people/", grants.Candidates, "people"),
        ("grants/", grants.Grants, "grants"),
        ("gate-policy/", holds.Policy, "gate-policy"),
        ("findings/", findings.Findings, "findings"),
        ("suggested-findings/", findings.SuggestedFindings, "suggested-findings"),
        ("bugs/", bugs.Bugs, "bugs"),
        ("lifecycle/", stages.Lifecycle, "lifecycle"),
        ("sign/", stages.StepSignature, "sign-step"),
        ("send-back/", stages.SendBack, "send-back"),
        ("freeze/", stages.Freeze, "freeze"),
        ("lift-freeze/", stages.LiftFreeze, "lift-freeze"),
        ("retire/", stages.Retire, "retire"),
    ],
    "proposals/<uuid:public_id>/": [
        ("", proposals.OneProposal, "proposal"),
        ("approve/", proposals.Approve, "approve-proposal"),
        ("decline/", proposals.Decline, "decline-proposal"),
        ("withdraw/", proposals.Withdraw, "withdraw-proposal"),
        ("comments/", proposals.Comments, "proposal-comments"),
    ],
    "runs/<uuid:public_id>/": [
        ("audits/", audits.NewAudit, "new-audit"),
        ("decisions/", cases.Decisions, "decisions"),
        ("monitors/", monitors.RunMonitors, "monitors"),
        ("rollback/", rollback.Rollback, "rollback"),
        ("gates/", holds.Gates, "gates"),
        ("hold/", holds.Hold, "hold"),
        ("override/", holds.NewOverride, "override"),
    ],
    "rollouts/<uuid:public_id>/": [
        ("", rollouts.OneRollout, "rollout"),
        ("flags/", monitors.RolloutFlags, "flags"),
        ("send-to-review/", cases.SendToReview, "send-to-review"),
    ],
    "audits/<uuid:public_id>/": [
        ("", audits.OneAudit, "audit"),
        ("result/", audits.AuditResult, "audit-result"),
        ("sample-more/", audits.AuditWave, "sample-more"),
        ("sample-arrivals/", audits.AuditArrivals, "sample-arrivals"),
        ("stop/", audits.AuditStop, "stop-audit"),
        ("report/<slug:kind>/", reports.UnsignedFile, "unsigned-file"),
        ("ask-for-signature/", reports.SignatureRequest, "ask-for-signature"),
        ("drafts/", reports.NewDraft, "new-draft"),
    ],
    "findings/<uuid:public_id>/": [
        ("", findings.OneFinding, "finding"),
        ("move/", findings.FindingMove, "move-finding"),
        ("regression-set/", regression.RegressionSet, "regression-set"),
        ("scores/", regression.RegressionScores, "regression-scores"),
    ],
}

urlpatterns = [
    *(path(start + rest, view.as_view(), name=f"api-{name}") for start in CALLS for rest, view, name in CALLS[start]),
    re_path(r"^(?P<address>[\s\S]*)/$", NoSuchCall.as_view(), name="api-no-such-call"),
]
