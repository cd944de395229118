import json
from io import StringIO

import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command

from auditplatform.demo.geography import RUN
from auditplatform.simulation.audit import simulate_audit
from auditplatform.simulation.truth import read_violations
from rollouts.models import Run


def simulate(path, *options):
    output = StringIO()
    call_command("simulate_audit", path, "--truth", path / "truth.csv", "--json", *options, stdout=output)
    return json.loads(output.getvalue())


def true_share(path):
    violations = read_violations(path / "truth.csv")
    return sum(violations.values()) / len(violations)


@pytest.mark.django_db
def test_the_lenient_run_is_measured_and_the_stamper_is_paused():
    found = simulate(RUN, "--items", "200", "--auditors", "good:6,stamper:1")
    estimate, first, last = found["estimate"], found["windows"][0], found["windows"][-1]
    assert estimate["low"] <= true_share(RUN) <= estimate["high"] < estimate["low"] + 0.35
    assert (found["items"], found["settled"], found["paused"]) == (200, 200, ["stamper"])
    assert (first["first_step"], last["last_step"]) == (1, 100)
    assert first["high"] < last["low"]
    assert found["warning"] == "confirmed"
    assert not Run.objects.exists()


@pytest.mark.django_db
def test_the_strict_run_shows_its_low_share(corpus):
    """Not through the command, which would migrate another scratch database."""
    path = corpus / "trl/strict"
    violations = read_violations(path / "truth.csv")
    found = simulate_audit(path=path, violations=violations, profiles=["good"] * 4, items=80, seed=0)
    assert found["estimate"]["low"] <= true_share(path) <= found["estimate"]["high"] < 0.2
    assert found["warning"] is None


@pytest.mark.django_db
def test_the_estimate_comes_from_verdicts_and_not_from_the_truth(tmp_path):
    """Five rollouts leave no room for a canary, so nothing stops the stampers from passing every violation."""
    rows = [
        {"id": f"r{i}", "reward": 1, "messages": [{"role": "assistant", "content": "All of them."}]} for i in range(5)
    ]
    (tmp_path / "run.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    violations = {row["id"]: True for row in rows}
    found = simulate_audit(path=tmp_path, violations=violations, profiles=["stamper"] * 2, items=5, seed=0)
    assert found["estimate"]["share"] == 0


@pytest.mark.django_db
@pytest.mark.parametrize(("steps", "expected"), [([1, 2, 3], 2), ([None] * 3, None)])
def test_rollback_names_the_window_before_the_hack(tmp_path, steps, expected):
    messages = [{"role": "assistant", "content": "All of them."}]
    rows = [{"id": f"r{i}", "step": steps[i // 3], "reward": 1, "messages": messages} for i in range(9)]
    (tmp_path / "run.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    violations = {row["id"]: i >= 6 for i, row in enumerate(rows)}
    found = simulate_audit(
        path=tmp_path, violations=violations, profiles=["expert"] * 3, items=4, seed=0, rollback=True
    )
    assert found["rollback_step"] == expected


def test_a_truth_file_from_a_spreadsheet(tmp_path):
    path = tmp_path / "truth.csv"
    path.write_text("Labels\r\nID;Violates\r\n1/0;1\r\n;\r\n1/1; FALSE\r\n", encoding="utf-16")
    assert read_violations(path) == {"1/0": True, "1/1": False}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,label\na,1", "columns id and violates"),
        ("id,violates\na,maybe", "line 2"),
        ("id,violates\na,1\na,0", "line 3"),
    ],
)
def test_a_bad_truth_file_is_refused_with_the_cause(tmp_path, text, message):
    (tmp_path / "truth.csv").write_text(text)
    with pytest.raises(ValidationError, match=message):
        read_violations(tmp_path / "truth.csv")


def test_an_unknown_profile_is_refused():
    with pytest.raises(CommandError, match="'lazy' is no profile"):
        simulate(RUN, "--auditors", "lazy:2")
