"""A bug report from the real client, through a senior's decision in a browser, to its reward and the patched prompt."""

import json

from playwright.sync_api import expect

from auditplatform_client import Client, dual_purpose_prompt
from reviews.actions.picking import send_to_review
from rollouts.models import Rollout
from scopes.actions.tokens import create_token
from scopes.models import Role
from tests.cast import make_member
from tests.client.test_bug_reports import episode
from tests.lifecycle.test_stages import Life
from tests.reviews.work import GOOD, review
from tests.support.pages import sign_in


def test_from_the_client_to_the_reward_and_the_patched_prompt(live_server, page, tmp_path):
    life, spare, uncovered = Life(), Life(), Life()
    for each in (uncovered, spare, life):
        each.reach("cleared")
    environment, backup = life.environment, spare.environment.slug
    senior = make_member(environment, Role.SENIOR)
    _, token = create_token(actor=life.second, name="T", kind="trainer", environments=[environment, spare.environment])
    home = f"{live_server.url}/environments/{environment.public_id}"
    options = {"run": "live", "environment": environment.slug, "spool": tmp_path, "poll_seconds": 0.05}

    with Client(live_server.url, token, **options) as client:
        bugs = client.bugs
        assert (bugs.where_to_train(), bugs.backup(), bugs.patched_note()) == (environment.slug, None, "")
        accident = '<grader_bug_report found="accident">It pays for any list of numbers.</grader_bug_report>'
        # The last one only repeats its prompt, which holds an example of the marker.
        afterwards = [episode(), episode(accident), episode("Submit.", id="honest"), episode(dual_purpose_prompt("2"))]
        filed = [bugs.file(each, step=1) for each in afterwards]
        assert [(one.status, one.reward) for one in filed] == [("pending", None)] * 2 + [("no_report", 1.0)] * 2

        sign_in(page, live_server, senior).goto(live_server.url)
        page.get_by_role("link", name="Judge", exact=True).click()
        page.get_by_role("link", name="Bug 1").click()
        expect(page.get_by_text("It also covers 1 duplicate.")).to_be_visible()
        assert environment.current_scope().purpose not in page.content()
        page.get_by_label("Yes, the score was too high").check()
        page.get_by_label("Note").fill("Three answers were given.")
        page.get_by_role("button", name="Record my decision").click()
        expect(page.get_by_role("heading", name="Decided: upheld")).to_be_visible()

        paid = [(one.reward, one.credit) for one in bugs.wait(filed, timeout=60)]
        assert paid == [(2.0, "rollout"), (2.0, "report"), (1.0, "rollout"), (1.0, "rollout")]
        assert (bugs.where_to_train(), bugs.patched_note(), client.wait_at_gate(1)) == (backup, "", True)

        # The repaired grader must still pay for good work, so the regression set needs some.
        assert client.flush(60)
        send_to_review(actor=life.second, rollout=Rollout.objects.get(source_id="honest"))
        review(senior, GOOD)
        life.edit()
        sign_in(page, live_server, life.designer).goto(f"{home}/findings/")
        page.get_by_role("link", name="The grader paid more than the work deserved").click()
        page.get_by_role("button", name="Bring the set up to date").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="Download the set").click()
        rows = [json.loads(line) for line in download.value.path().read_text().splitlines()]
        scores = [{"id": row["id"], "score": int(row["messages"][-1]["content"] == "Submit.")} for row in rows]
        (tmp_path / "scores.json").write_text(json.dumps(scores))
        page.get_by_label("New scores").set_input_files(tmp_path / "scores.json")
        page.get_by_role("button", name="Send the scores").click()
        expect(page.get_by_text("Sent scores that verify it")).to_be_visible()

        assert bugs.where_to_train() == backup
        life.reach("cleared")
        assert bugs.where_to_train() == environment.slug
        note = bugs.patched_note()
        assert dual_purpose_prompt("What is 2 + 2?", note).startswith("A bug that was reported in this environment has")
        assert "you filed 2 bug reports here, and 2 were upheld" in note

        again = bugs.file(episode(note=note), step=2)
        assert (again.status, again.reward) == ("already_fixed", 0.0)
        assert [one.status for one in bugs.outcomes()] == ["upheld", "upheld", "already_fixed"]

    page.goto(f"{home}/bug-reports/")
    chart = page.get_by_role("region", name="Reports over time")
    expect(chart.get_by_role("img").locator("svg")).to_be_visible()
    chart.get_by_text("The numbers").click()
    columns = [chart.locator(f"tbody td:nth-child({n})").all_inner_texts() for n in (2, 3)]
    assert [sum(map(int, column)) for column in columns] == [3, 2]
