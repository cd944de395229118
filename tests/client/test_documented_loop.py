import re
from pathlib import Path

from auditplatform_client.bugs import BugReports
from lifecycle.bugs.actions import judge
from lifecycle.bugs.models import Bug
from scopes.actions.tokens import create_token
from tests.lifecycle.test_stages import Life

MANUAL = Path(__file__).parents[2] / "docs" / "reference" / "client.md"


def test_the_manuals_loop_is_paid_and_goes_on_in_the_backup(live_server, researcher, tmp_path, monkeypatch, capsys):
    lives = [Life(), Life()]
    for life in lives:
        life.reach("cleared")
    first, second = environments = [life.environment for life in lives]
    monkeypatch.setenv("AUDITPLATFORM_URL", live_server.url)
    monkeypatch.setenv("AUDITPLATFORM_SPOOL", str(tmp_path))
    monkeypatch.setenv(
        "AUDITPLATFORM_TOKEN", create_token(actor=researcher, name="T", kind="trainer", environments=environments)[1]
    )
    wait, verdicts = BugReports.wait, ["upheld", "rejected"]

    def judge_then_wait(self, outcomes):
        judge(actor=researcher, bug=Bug.objects.get(state="waiting"), verdict=verdicts.pop(0))
        return wait(self, outcomes)

    monkeypatch.setattr(BugReports, "wait", judge_then_wait)
    code = re.search(r"## Bug reports.*?```python\n(.*?)```", MANUAL.read_text(), re.S)[1]
    exec(code.replace('environment="sums"', f'environment="{first.slug}", poll_seconds=0.05'), {})
    assert capsys.readouterr().out.replace(".0 ", " ").splitlines() == [
        *[f"1 {first.slug} upheld 2 report"] * 2,
        *[f"2 {second.slug} rejected -1 report"] * 2,
    ]
