"""Every page that has a rule, in a real browser: axe in light and dark, and no sideways scroll at 200% zoom."""

from pathlib import Path

import axe_playwright_python
from django.urls import reverse

from tests.auditplatform.test_every_url import world  # noqa: F401
from tests.auditplatform.url_rules import RULES
from tests.support.pages import sign_in

AXE = (Path(axe_playwright_python.__file__).parent / "axe.min.js").read_text()
WCAG_22_AA = {"type": "tag", "values": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]}
CONTRAST = {"type": "rule", "values": ["color-contrast", "link-in-text-block"]}
# The first of these that may open a page does.
VISITORS = ["outsider", "auditor", "senior", "researcher", "admin"]


def violations(page, rules):
    found = page.evaluate("runOnly => axe.run({runOnly, resultTypes: ['violations']})", rules)["violations"]
    return [(one["id"], [node["target"] for node in one["nodes"][:3]]) for one in found]


def faults_of(page):
    page.evaluate(AXE)
    faults = violations(page, WCAG_22_AA)
    page.emulate_media(color_scheme="dark")
    # 640 pixels is a laptop at 200% zoom, and narrower than a tablet.
    page.set_viewport_size({"width": 640, "height": 450})
    faults += violations(page, CONTRAST)
    if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        faults.append("scrolls sideways")
    page.emulate_media(color_scheme="light")
    page.set_viewport_size({"width": 1400, "height": 900})
    return faults


def test_no_page_has_a_violation(transactional_db, world, page, live_server, client):  # noqa: F811
    page.set_viewport_size({"width": 1400, "height": 900})
    faults, seen = {}, set()
    for name, (argument, allowed) in RULES.items():
        role = next((role for role in VISITORS if role in allowed), None)
        if role is None:
            continue
        given = world.arguments[argument] if argument else []
        url = reverse(name, args=given if isinstance(given, list) else [given])
        client.logout()
        page.context.clear_cookies()
        if user := world.people[role]:
            client.force_login(user)
            sign_in(page, live_server, user)
        response = client.get(url)
        if response.status_code == 200 and not response.streaming and "<main" in response.text:
            page.goto(live_server.url + url)
            seen.add(name)
            if found := faults_of(page):
                faults[name] = found
    assert {"account_login", "home", "review", "escalation", "audit", "calibration", "upload"} <= seen
    assert faults == {}


def test_the_check_finds_a_violation(page):
    page.set_content("<html lang=en><title>A page</title><input><p style='width: 2000px'>Wide</p>")
    assert faults_of(page) == [("label", [["input"]]), "scrolls sideways"]
