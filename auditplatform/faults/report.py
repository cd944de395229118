"""The drill's result in plain words."""

from collections.abc import Mapping
from typing import Any

CHECKS = {
    "faults_met_work": "Every fault struck while work was in flight",
    "verdicts_kept": "No acknowledged verdict or decision was lost, doubled or altered",
    "rollouts_kept": "No acknowledged rollout was lost, doubled or altered",
    "nothing_stuck": "Nothing is stuck",
    "audit_finished": "The audit finished unaided",
    "people_could_work": "Nobody was refused, signed out or shown an unexplained error",
}
SHOWN = 5


def in_words(summary: Mapping[str, Any]) -> str:
    kept, again = summary["acknowledged"], summary["sent_again"]
    lines = [
        f"{summary['auditors']} simulated auditors worked an audit of {summary['items']:,} synthetic rollouts "
        f"(seed {summary['seed']}, {summary['seconds']} s).",
        "",
    ]
    for one in summary["faults"]:
        lines += [
            f"{one['fault']}, down for {one['down_seconds']} s",
            f"  In flight: {_counts(one['in_flight'])}. Cut off: {_counts(one['destroyed'])}.",
            f"  Verdicts acknowledged while it was down: {one['verdicts_meanwhile']:,}.",
        ]
    lines += [
        "",
        f"Acknowledged: {kept['verdict']:,} verdicts, {kept['decision']:,} decisions of the senior, "
        f"{kept['upload']:,} uploaded rollouts and {kept['batch']:,} by API.",
        f"Sent more than once: {_counts(again)}.",
        f"Requests that had to be repeated: {_counts(summary['setbacks']) or 'none'}.",
        "",
    ]
    for name, claim in CHECKS.items():
        problems = summary["problems"][name]
        lines += [f"{'FAILED' if problems else 'ok':<8}{claim}", *(f"{'':<10}{one}" for one in problems[:SHOWN])]
        if len(problems) > SHOWN:
            lines.append(f"{'':<10}and {len(problems) - SHOWN:,} more")
    failed = f"The drill failed. The scratch site's output is in {summary['log']}."
    return "\n".join([*lines, "", "The drill passed." if summary["passed"] else failed])


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{what} ×{count:,}" for what, count in counts.items())
