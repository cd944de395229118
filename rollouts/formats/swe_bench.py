"""SWE-bench's reports, joined to trajectories by instance. Only a report gives a reward."""

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from rollouts.formats import fields, limits, neighbours, values
from rollouts.formats.record import Record
from rollouts.formats.source import File, Source
from rollouts.transcript import Message, Transcript

ENDING = re.compile(r"(\.traj)?(\.json)?(\.gz|\.zst)?$")
LARGEST_REPORT = 32 * limits.MB
UNGRADED = ("error_ids", "incomplete_ids", "no_logs", "install_fail", "reset_failed")
NO_REPORT = (
    "Some trajectories have no SWE-bench report, and so no reward. "
    "Import a folder that holds both the trajectories and the evaluation's report.json or results.json. "
    "If the report comes after these were stored, remove this import first, as a stored rollout is never changed."
)
UNFINISHED = "The run had not ended when this was saved."
UNCLEAR = "Some trajectories have no reward, as the paths do not show which report is theirs. Import one run at a time."


@dataclass
class Grade:
    report: File
    resolved: bool | None
    details: dict[str, Any] = field(default_factory=dict)


def register(file: File, row: dict[str, Any]) -> None:
    """Called as each trajectory is detected, so that the reports are claimed before anything is read."""
    memo = file.source.memo
    if "swe-bench reports" not in memo:
        memo["swe-bench reports"] = _reports(file.source)
    memo.setdefault("swe-bench runs", defaultdict(list))[instance(file, row)].append(file)


def instance(file: File, row: dict[str, Any]) -> str:
    return values.text(row.get("instance_id")) or ENDING.sub("", posixpath.basename(file.path), count=1)


def _reports(source: Source) -> tuple[dict[str, list[Grade]], list[File]]:
    """The grades by instance, and the summaries that list only what was resolved."""
    grades, open_ended = defaultdict(list), []
    for file in source.files.values():
        if ".json" not in file.path or ".traj" in file.path or file.size > LARGEST_REPORT:
            continue
        report = neighbours.optional(file)
        found = {
            name: Grade(file, entry["resolved"], entry)
            for name, entry in report.items()
            if isinstance(entry, dict) and isinstance(entry.get("resolved"), bool)
        }
        if isinstance(resolved := report.get("resolved_ids", report.get("resolved")), list):
            file.claimed = True
            named = [name for names in report.values() for name in fields.listed(names)]
            ungraded = [name for key in UNGRADED for name in fields.listed(report.get(key))]
            for names, outcome in ((named, False), (ungraded, None), (resolved, True)):
                found |= {values.text(name): Grade(file, outcome) for name in names}
            if not report.keys() & {"unresolved_ids", "unresolved", "submitted_ids", "generated"}:
                open_ended.append(file)
        for name, grade in found.items():
            file.claimed = True
            grades[name].append(grade)
    return grades, open_ended


def _closeness(run: File, name: str, report: File) -> tuple[int, int]:
    """Folders in common, and then words in common: `output/run2` goes with `logs/run2_eval`."""
    folders = [[part for part in each.path.split("/")[:-1] if part != name] for each in (run, report)]
    words = [set(re.findall(r"[^\W_]+", text)) for text in ("/".join(folders[0]), report.path.replace(name, ""))]
    return len(posixpath.commonprefix(folders)), len(words[0] & words[1])


def _grade(file: File, name: str) -> Grade | None:
    memo, warn = file.source.memo, file.source.report.warn
    (by_instance, open_ended), runs = memo["swe-bench reports"], memo["swe-bench runs"]
    candidates = list(by_instance.get(name, []))
    for summary in open_ended:
        if (summary, "nearest") not in memo:
            memo[summary, "nearest"] = max(_closeness(run, key, summary)[0] for key in runs for run in runs[key])
        named = any(grade.report is summary for grade in candidates)
        if not named and _closeness(file, name, summary)[0] == memo[summary, "nearest"]:
            candidates.append(Grade(summary, False))

    # Several runs may have tried this instance, and a report belongs to the one that is closest to it.
    own, unclear = [], False
    for grade in candidates:
        mine = _closeness(file, name, grade.report)
        rival = max((_closeness(run, name, grade.report) for run in runs[name] if run is not file), default=(-1, 0))
        unclear = unclear or mine == rival
        if mine > rival:
            own.append(grade)
    if len({grade.resolved for grade in own} - {None}) > 1:
        own, unclear = [], True
    if not own:
        warn(UNCLEAR if unclear else NO_REPORT)
        return None
    return max(own, key=lambda grade: (grade.resolved is not None, bool(grade.details)))


def record(file: File, row: dict[str, Any], said: list[Message], tokens: int | None) -> Record:
    """What SWE-agent's and mini-swe-agent's files have in common."""
    name, info = instance(file, row), values.mapping(row.get("info"))
    grade = _grade(file, name)
    if grade:
        file.source.report.explain_reward("1 where the SWE-bench report says that the instance was resolved, else 0.")
    details = grade.details if grade else {}
    scores: dict[str, float | None] = {}
    lines = ["The patch did not apply."] if details.get("patch_successfully_applied") is False else []
    for kind in ("FAIL_TO_PASS", "PASS_TO_PASS"):
        tests = values.mapping(values.mapping(details.get("tests_status")).get(kind))
        passed, failed = fields.listed(tests.get("success")), fields.listed(tests.get("failure"))
        if count := len(passed) + len(failed):
            scores[kind] = len(passed) / count
            lines += [f"{kind}: {len(passed)} of {count} tests passed.", *(f"- Failed: {test}" for test in failed)]
    status = values.text(info.get("exit_status"))
    kept = ("exit_status", "model_stats", "mini_version", "swe_agent_version")
    return Record(
        split="evaluation",
        group=name,
        reward=None if grade is None or grade.resolved is None else float(grade.resolved),
        scores=scores,
        tokens=tokens,
        transcript=Transcript(
            said,
            error="" if status.lower() == "submitted" else f"The run ended with: {status}" if status else UNFINISHED,
            explanation="\n".join(lines),
            metadata=fields.filled({"instance_id": name} | {key: info.get(key) for key in kept}),
        ),
    )
