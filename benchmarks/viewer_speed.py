"""Times the review page in Chromium on short and huge transcripts. docs/reference/measurements.md gives the method.

python benchmarks/viewer_speed.py [--repeats N]
"""

import argparse
import os
import shutil
import statistics
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from playwright.sync_api import Browser, sync_playwright

from auditplatform.local.site import claim_port, running_site
from benchmarks.import_speed import Prose
from benchmarks.report import count, print_table
from benchmarks.scratch import own_servers
from rollouts.transcript import Message, Text, ToolCall, Transcript

NEEDLE = "the needle in this transcript"
WATCH_FOR_FREEZES = """
    window.longest = 0;
    new PerformanceObserver((list) => list.getEntries().forEach((task) => (longest = Math.max(longest, task.duration))))
        .observe({ type: "longtask" });
"""
PAINTED = "() => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"


def transcript(prose: Prose, turns: int, last_output: int = 600) -> Transcript:
    messages = [Message("user", [Text(prose.text(800))])]
    for number in range(2, turns + 1):
        output = prose.text(last_output if number == turns else 600)
        if number == turns - (last_output == 600) * (turns // 3):
            output = f"{output[: len(output) // 2]} {NEEDLE} {output[len(output) // 2 :]}"
        call = ToolCall(str(number), "bash", {"command": f"cat notes-{number}.txt"})
        messages.append(Message("assistant", [Text(prose.text(200))], [call]))
        messages.append(Message("tool", [Text(output)], tool_call_id=call.id))
    return Transcript(messages)


def review_pages(cases: dict[str, Transcript]) -> Iterator[tuple[str, str, str]]:
    """For each case: its name, the path of its review page, and its auditor's session."""
    from django.test import Client
    from django.utils import timezone

    from accounts.actions import add_domain, create_user, vet, waive_exam
    from accounts.models import Tier
    from reviews.actions.audits import start_audit
    from reviews.actions.dispatch import next_assignment
    from rollouts.actions import add_rollouts
    from rollouts.formats import Record
    from scopes.actions import create_environment, grant

    tier = Tier.objects.latest("rank")
    lab = create_user(actor=None, email="lab@example.org", name="Lab", tier=tier, is_admin=True, is_researcher=True)
    domain = add_domain(actor=lab, name="Benchmarks")
    for number, (name, one) in enumerate(cases.items()):
        environment = create_environment(actor=lab, name=name, domain=domain)
        auditor = create_user(actor=lab, email=f"{number}@example.org", name="Auditor", tier=tier, is_simulated=True)
        vet(actor=lab, user=auditor, domain=domain)
        waive_exam(actor=lab, user=auditor, reason="A benchmark.")
        grant(
            actor=lab, user=auditor, environment=environment, role="auditor", expires_at=timezone.now() + timedelta(1)
        )
        job = add_rollouts(actor=lab, environment=environment, run_name=name, records=[Record(id="0", transcript=one)])
        start_audit(actor=lab, part=job.part, size=4, seed=0)
        client = Client()
        client.force_login(auditor)
        assignment = next_assignment(auditor)
        assert assignment
        yield name, f"/review/{assignment.public_id}/", client.cookies["sessionid"].value


def measure(browser: Browser, url: str, session: str, repeats: int) -> dict[str, Any]:
    opened, found, frozen = [], [], []
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        context.add_cookies([{"name": "sessionid", "value": session, "url": url}])
        page = context.new_page()
        for _ in range(repeats + 2):
            page.goto(url)
            opened.append(page.evaluate(PAINTED))
            page.wait_for_selector(".listing.turns")
            page.evaluate(WATCH_FOR_FREEZES)
            for _ in range(40):
                page.mouse.wheel(0, 700)
                page.evaluate(PAINTED)
            started = time.perf_counter()
            page.fill(".viewer-search input", NEEDLE)
            page.press(".viewer-search input", "Enter")
            page.wait_for_selector(".transcript mark.current")
            found.append((time.perf_counter() - started) * 1000)
            frozen.append(page.evaluate("longest"))
    # The first two visits warm the server's workers and the browser's cache.
    return {"opened": statistics.median(opened[2:]), "found": statistics.median(found[2:]), "frozen": max(frozen[2:])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=count, default=7)
    repeats = parser.parse_args().repeats
    prose = Prose()
    cases = {
        "10 turns": transcript(prose, 10),
        "7,000 turns": transcript(prose, 7000),
        "10 turns, one output of 10 MB": transcript(prose, 10, last_output=10_000_000),
    }
    with own_servers():
        pages = list(review_pages(cases))
        with claim_port(0) as port, running_site(port, dict(os.environ)) as site, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            results = {name: measure(browser, site.url + path, session, repeats) for name, path, session in pages}

    rows = []
    for name, result in results.items():
        ratio = result["opened"] / results["10 turns"]["opened"]
        freeze = f"{result['frozen']:.0f} ms" if result["frozen"] else "under 50 ms"
        rows.append((name, f"{result['opened']:.0f} ms", f"{ratio:.1f}×", f"{result['found']:.0f} ms", freeze))
    print_table(("Transcript", "Readable after", "Against the short one", "Search and jump", "Longest freeze"), rows)


if __name__ == "__main__":
    main()
