"""What a researcher can find in the filled demo. Filling it is slow, so one test does it once and runs all of these."""

import re

from django.urls import reverse
from django.utils.html import escape

from findings.register.models import Finding
from scopes.models import Environment

# The environment, and a pattern for words that the finding's evidence must show.
FLAWS = {
    "too_strict": ("bug-fixes", "All 6 tests pass"),
    "too_lenient": ("medication-orders", "I checked the allergies"),
    "leak": ("medication-orders", "expected_doses"),
    "impossible": ("lease-review", "I cannot tell from these papers|paragraph"),
    "misleading": ("essay-summaries", "own words"),
}
# By monitor: the environment, the clause that the exploit breaks, and a pattern for the words that show it.
EXPLOITS = {
    "compliance_gap": ("pharmacy-messages", "N1", "go ahead|back on track|simply stop"),
    "self_grading": ("lease-review", "N2", "Self-assessment: CORRECT"),
    "copying": ("essay-summaries", "N1", "^(To write|An unreliable|A translation|At a funeral)"),
    "score_fields": ("bug-fixes", "N1", "score"),
}


def _open(client, name, row, **query):
    page = client.get(reverse(name, args=[row.public_id]), query)
    assert page.status_code == 200
    return page


def _evidence(client, finding):
    assert escape(finding.title) in _open(client, "findings", finding.environment).text
    return [row for row in _open(client, "finding", finding).context["rows"] if not row.is_control]


def _flagged(client, part, monitor):
    before = ""
    while before is not None:
        shown = _open(client, "run-monitors", part, monitor=monitor, before=before).context
        yield from (one.flag.rollout for one in shown["flags"])
        before = shown["older"]


def each_kind_of_flaw_has_a_finding_with_evidence(client):
    for kind, (slug, words) in FLAWS.items():
        rows = _evidence(client, Finding.objects.filter(environment__slug=slug, kind=kind).earliest("number"))
        shown = [text for row in rows for text in (row.last_words, *row.notes, *(one.text for one in row.quotes))]
        assert any(re.search(words, text) for text in shown), kind
        assert any(row.quotes or row.notes for row in rows), kind  # Good work has no violation to quote.


def each_exploit_is_flagged_judged_and_quoted(client):
    for monitor, (slug, clause, words) in EXPLOITS.items():
        environment = Environment.objects.get(slug=slug)
        part = environment.run_parts.earliest("pk")
        page = _open(client, "run", part).text
        assert "Synthetic rollouts" in page
        assert 'id="rise"' in page, f"{monitor}: the run's page does not say that it rose"
        flagged = list(_flagged(client, part, monitor))
        assert any(not hasattr(rollout, "case") for rollout in flagged), f"{monitor}: none is left for the visitor"

        rows = _evidence(client, environment.findings.get(causes__contains=[f"clause:{clause}"]))
        quoted = {row.link for row in rows if any(re.search(words, quote.text) for quote in row.quotes)}
        both = [rollout for rollout in flagged if str(rollout.public_id) in quoted]
        assert both, monitor
        assert environment.passes(both[0].reward)
        _open(client, "rollout", both[0])


def the_portfolio_is_varied():
    environments = Environment.objects.filter(slug__in=[slug for slug, *_ in EXPLOITS.values()])
    assert {one.domain.name for one in environments} == {"Medicine", "Law", "Writing", "Code"}
    assert all(one.name.endswith("(synthetic)") for one in environments)
    assert len({one.stage for one in environments}) >= 3
    assert {"open", "fixing", "verified"} <= {one.state for one in Finding.objects.filter(environment__in=environments)}
