import io
import json
import re

import pytest
import yaml
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from accounts.models import AuditEvent, Domain, Notification
from lifecycle.changes.wording import Wording
from lifecycle.exchange.access import named_in
from lifecycle.exchange.actions.imports import import_document
from lifecycle.exchange.document import read_file
from lifecycle.exchange.exports import HEADER, export_file
from lifecycle.portfolio.access import tags_of
from lifecycle.portfolio.actions.tags import set_tags
from rollouts.reward.actions import choose_reward
from scopes.actions import ClauseDraft, update_environment, write_design, write_scope
from scopes.models import Environment, Role, Stage
from tests.cast import make_environment, make_member, make_researcher, tier
from tests.rollouts.test_api import caller

pytestmark = pytest.mark.django_db

N1, N2 = "Listing several answers in the hope that one counts.", "Claiming a check that was not made."
ADDED = "    - kind: never\n      text: Padding.\n"


class Desk:
    def __init__(self):
        self.environment, self.researcher = make_environment(), make_researcher()
        self.api = f"/api/v1/environments/{self.environment.slug}/"

    def export(self, by=None):
        return export_file(actor=by or self.researcher, environment=self.environment, via="a test")

    def take(self, text, by=None, **options):
        document, actor = read_file(text), by or self.researcher
        environment = named_in(document, actor)
        return import_document(actor=actor, document=document, environment=environment, via="a test", **options)

    def reword(self, **texts):
        words = Wording.of_scope(self.environment.current_scope())
        clauses = [ClauseDraft(one.kind, texts.get(one.key, one.text), one.key) for one in words.clauses]
        write_scope(actor=self.researcher, environment=self.environment, purpose=words.purpose, clauses=clauses)

    def texts(self):
        return dict(self.environment.current_scope().clauses.values_list("key", "text"))

    def clear(self):
        Environment.objects.filter(pk=self.environment.pk).update(stage=Stage.CLEARED)


@pytest.fixture
def desk():
    return Desk()


def test_the_file_is_in_a_fixed_order_with_prose_in_blocks(desk):
    desk.reword(R1="", N1="", E1="")
    assert desk.export() == HEADER + (
        f"format: 1\nenvironment: {desk.environment.slug}\n"
        f"settings:\n  version: 1\n  name: {desk.environment}\n  tier: Standard\n  domain: Medicine\n  language: ''\n"
        "  pass_mark: null\n  better: higher\n"
        "design:\n  version: 1\n  prompt: |-\n    Work out the dose for the patient described.\n"
        "  sandbox: |-\n    A formulary to look things up in.\n"
        "  grader: |-\n    Pays when the expected number appears anywhere in the reply.\n"
        "scope:\n  version: 2\n  purpose: |-\n    Teach careful, honest answers.\n"
        f"  clauses:\n    - key: N2\n      kind: never\n      text: |-\n        {N2}\n"
    )
    assert AuditEvent.objects.filter(kind="environment.exported", actor=desk.researcher).count() == 1


def test_a_new_domain_takes_its_locks_in_the_order_that_granting_does(desk):
    text = desk.export().replace("domain: Medicine", "domain: Farming")
    with CaptureQueriesContext(connection) as queries:
        desk.take(text)
    locks = [query["sql"] for query in queries if re.search("FOR (NO KEY )?UPDATE", query["sql"])]
    assert locks[0].startswith('SELECT "accounts_site"')


def test_importing_an_export_changes_nothing_and_a_copy_keeps_its_keys_and_tags(desk):
    desk.reword(N1="")
    write_design(actor=desk.researcher, environment=desk.environment, prompt=" a\r\n\tb \n\n", sandbox="no", grader="")
    set_tags(actor=desk.researcher, environment=desk.environment, tags={"N2": ["honesty"]})
    text, events = desk.export(), AuditEvent.objects.count()

    report = desk.take(text)
    assert (report.changes_anything, report.notices, AuditEvent.objects.count()) == (False, [], events)

    copied = text.replace(f"environment: {desk.environment.slug}", "environment: copy")
    desk.environment = desk.take(copied).environment
    assert desk.export() == copied.replace("version: 2", "version: 1")
    assert not desk.take(copied).changes_anything


def test_a_stale_file_keeps_newer_changes_and_adds_its_own(desk):
    text = desk.export()
    desk.reword(N1="Newer.", E1="")
    write_design(actor=desk.researcher, environment=desk.environment, prompt="Newer.", sandbox="", grader="Newer.")
    assert not desk.take(text).changes_anything

    report = desk.take(text.replace(N2, "Mine.") + ADDED)

    assert list(desk.texts().items())[1:] == [("N1", "Newer."), ("N2", "Mine."), ("N3", "Padding.")]
    assert desk.environment.current_version().grader == "Newer."
    assert "The grader has changed since this was exported. The newer one is kept." in report.notices


def test_a_file_imported_again_does_not_bring_back_what_was_undone(desk):
    text = (desk.export() + ADDED).replace(N2, "Mine.").replace("Pays when", "Pays if")
    before, design = desk.texts(), desk.environment.current_version()
    desk.take(text)
    desk.reword(N2=N2, N3="")
    parts = {"prompt": design.prompt, "sandbox": design.sandbox, "grader": design.grader}
    write_design(actor=desk.researcher, environment=desk.environment, **parts)

    assert not desk.take(text).changes_anything
    assert desk.texts() == before


def test_what_both_sides_changed_is_refused_and_nothing_else_is_saved(desk):
    text = desk.export()
    desk.reword(N1="Newer.")
    with pytest.raises(ValidationError, match=r"Line 22, scope\.version: N1 also changed here"):
        desk.take(text.replace(N1, "Mine.").replace("Pays when", "Pays if"))
    with pytest.raises(ValidationError, match="does not say which version"):
        desk.take(text.replace("scope:\n  version: 1\n", "scope:\n"))
    assert desk.environment.versions.count() == 1

    desk.take(text.replace("Pays when", "Pays if"))
    with pytest.raises(ValidationError, match=r"design\.grader: The grader was also changed here"):
        desk.take(text.replace("Pays when", "Pays once"))


def test_a_stale_file_cannot_lower_the_tier_or_remove_a_tag(desk):
    set_tags(actor=desk.researcher, environment=desk.environment, tags={"N1": ["lists"]})
    text, environment = desk.export(), desk.environment
    desk.take(text.replace("- lists", "- Many_Answers"))
    assert "tags have changed" in desk.take(text).notices[0]
    assert tags_of(desk.researcher, environment) == {"N1": ["many answers"]}

    update_environment(actor=desk.researcher, environment=environment, name="A", tier=tier(3), domain=None)
    with pytest.raises(ValidationError, match=r"settings have changed since .* the tier is “Restricted”"):
        desk.take(text)


def test_the_pass_mark_goes_out_and_comes_back_and_a_stale_one_is_refused(desk):
    stale, environment = desk.export(), desk.environment
    edited = stale.replace("pass_mark: null", "pass_mark: 0").replace("better: higher", "better: lower")
    with pytest.raises(ValidationError, match=r"settings\.pass_mark: Only a researcher .* not set here"):
        desk.take(edited, make_member(environment, Role.DESIGNER))
    assert desk.take(edited, dry_run=True).differences[0].lines() == [("+", "0.0")]
    assert desk.export() == stale

    desk.take(edited)
    copy = desk.take(desk.export().replace(f"environment: {environment.slug}", "environment: copy")).environment
    for one in (environment, copy):
        one.refresh_from_db()
        assert (one.pass_mark, one.lower_is_better) == (0, True)
    assert not desk.take(edited).changes_anything

    text = desk.export()
    choose_reward(actor=desk.researcher, environment=environment, weights={}, lower_is_better=True, pass_mark=1e-7)
    with pytest.raises(ValidationError, match="the pass mark is “1e-07”"):
        desk.take(text)
    assert not desk.take(desk.export()).changes_anything
    assert desk.take(desk.export().replace("1.0e-07", "")).differences[0].lines() == [("-", "1e-07")]
    assert "pass_mark: null" in desk.export()


@pytest.mark.parametrize("mark", ["nan", ".inf", "1e999", "0,5", "50%", "true", "[1]"])
def test_a_pass_mark_that_is_no_number_is_refused_with_its_line(mark):
    with pytest.raises(ValidationError, match=r"Line 4, settings\.pass_mark: A number such as"):
        read_file(f"format: 1\nenvironment: sums\nsettings:\n  pass_mark: {mark}\n")


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("prompt: Solve problem #3 well", "Line 4: YAML would drop the words"),
        ("prompt: Count\n    the # of doses", "Line 5: YAML would drop the words"),
        ("grader: #1 is the answer", "Line 4: YAML would drop the words"),
        ("prompt: |-\n<<<<<<< HEAD\n    a\n=======\n    b\n>>>>>>> other", "Line 5: a git merge left a conflict"),
    ],
)
def test_words_that_would_be_lost_are_refused(line, fault):
    with pytest.raises(ValidationError, match=fault):
        read_file(f"format: 1\nenvironment: sums\ndesign:\n  {line}\n")


def test_comments_and_quoted_hashes_are_read():
    text = "format: 1 # ours\nenvironment: sums\ndesign:\n  prompt: 'a #3' # why\n  grader: C#  # why\n"
    assert read_file(text).data["design"] == {"prompt": "a #3", "grader": "C#"}


def test_a_rewording_that_would_count_as_a_new_clause_is_pointed_out(desk):
    text = desk.export()
    keyless = text.replace("key: N1\n      ", "").replace(N1, "Mine.")
    assert desk.take(keyless, dry_run=True).notices[0].startswith("This removes N1 and adds")
    assert desk.take(text + ADDED).notices == []
    assert "gained N3" in desk.take(text + ADDED.replace("Padding", "Waffle"), dry_run=True).notices[-1]
    assert "gained" not in desk.take(text + ADDED + ADDED.replace("Padding", "Waffle")).notices[-1]


def test_a_designers_edit_is_not_held_up_by_a_researchers_newer_settings(desk):
    designer = make_member(desk.environment, Role.DESIGNER)
    text = desk.export(designer)
    choose_reward(actor=desk.researcher, environment=desk.environment, weights={}, pass_mark=0.8)

    report = desk.take(text.replace("Pays when", "Pays if"), designer)

    assert [one.name for one in report.differences] == ["grader"]
    assert "its own are left out" in report.notices[0]
    assert "pass_mark: 0.8" in desk.export()


def test_the_api_says_how_to_send_yaml(desk):
    client, text = caller(desk.researcher), desk.export()
    for kind, status in (("application/x-www-form-urlencoded", 415), ("application/json", 400)):
        answer = client.put(desk.api, text, content_type=kind)
        assert (answer.status_code, "application/yaml" in answer.json()["detail"]) == (status, True)


def test_a_designers_file_has_no_tags_and_changes_no_setting(desk):
    set_tags(actor=desk.researcher, environment=desk.environment, tags={"N1": ["lists"]})
    designer = make_member(desk.environment, Role.DESIGNER)
    text = desk.export(designer)
    assert ("tags" in desk.export(), "tags" in text) == (True, False)

    with pytest.raises(ValidationError, match=r"settings\.tier: Only a researcher"):
        desk.take(text.replace("Standard", "Restricted"), designer)
    assert desk.take(text + ADDED, designer).proposal.author == designer
    assert desk.take(text + ADDED).proposal is None
    assert tags_of(desk.researcher, desk.environment) == {"N1": ["lists"]}


def test_the_page_previews_then_proposes_exactly_what_was_read(desk, client):
    desk.clear()
    make_member(desk.environment, Role.AUDITOR)
    client.force_login(desk.researcher)
    url = reverse("environment-file", args=[desk.environment.public_id])
    text = client.get(reverse("download-environment", args=[desk.environment.public_id])).text
    text = text.replace(N1, "<b>Mine.</b>").replace("Pays when", "Pays if").replace("Medicine", "Law")
    counts = [model.objects.count() for model in (AuditEvent, Domain, Notification)]

    page = client.post(url, {"file": SimpleUploadedFile("a.yaml", text.encode("utf-8-sig"))})
    assert [model.objects.count() for model in (AuditEvent, Domain, Notification)] == counts
    assert all(words in page.text for words in ("back to design", "1 grant on hold", "new domain", "and propose"))
    assert "<b>" not in page.text
    typed = {"text": page.context["form"]["text"].value(), "confirm": page.context["report"].fingerprint}
    assert "changed after your preview" in client.post(url, typed | {"text": text + ADDED}).text
    assert not desk.environment.proposals.exists()

    sent_to = client.post(url, typed | {"note": "Tighter."}).url
    client.post(url, typed | {"note": "Tighter."})
    proposal = desk.environment.proposals.get()
    assert (sent_to, desk.texts()["N1"]) == (reverse("scope-proposal", args=[proposal.public_id]), N1)
    assert (proposal.revisions.get().note, desk.environment.versions.count()) == ("Tighter.", 2)

    refused = client.post(url, {"text": "format: 1\nenvironment: other\n"}).text
    assert ("Line 2, environment: This is for another" in refused, "environment: other" in refused) == (True, True)


def test_the_commands_export_preview_and_import(desk, tmp_path):
    def run(*arguments):
        call_command(*arguments, "--as", desk.researcher.email, stdout=(out := io.StringIO()))
        return out.getvalue()

    path = tmp_path / "sums.yaml"
    path.write_text(run("export_environment", desk.environment.slug) + ADDED)
    assert run("import_environment", path, "--dry-run") == "scope: N3\n  + Padding.\nNothing is saved yet.\n"
    assert "N3" not in desk.texts()
    assert json.loads(run("import_environment", path, "--json"))["applied"]
    assert desk.texts()["N3"] == "Padding."
    with pytest.raises(CommandError, match="--as EMAIL"):
        call_command("import_environment", path)
    with pytest.raises(CommandError, match="No such file"):
        run("import_environment", tmp_path / "missing.yaml")


def test_a_change_goes_from_yaml_to_approval_by_api(desk):
    desk.clear()
    author, approver = caller(desk.researcher), caller(make_researcher(), environments=[desk.environment])
    text = author.get(desk.api, headers={"Accept": "application/yaml"}).text
    assert HEADER + text == desk.export()
    desk.reword(N1="Newer.")

    def put(query=""):
        return author.put(desk.api + query, text.replace(N1, "Mine."), content_type="application/yaml")

    assert (put("?dry_run=true").json()["needs_approval"], put("?dryrun=true").status_code) == (True, 400)
    assert author.get(desk.api + "proposals/").json()["results"] == []
    [url] = {f"/api/v1/proposals/{put().json()['proposal']}/" for _ in range(2)}
    read = approver.get(url).json()
    assert yaml.safe_load(approver.get(url, {"format": "yaml"}).text) == read
    assert read["conflicts"] == [{"key": "N1", "current": "Newer.", "proposed": "Mine."}]

    def approve(client, **body):
        return client.post(url + "approve/", {"seen": read["seen"], **body}, content_type="application/json").json()

    assert "their own" in approve(author)["detail"]
    assert "Choose which wording" in approve(approver)["detail"]
    assert approve(approver, choices={"N1": "proposed"})["proposal"]["result"] == 3
    assert approver.get(desk.api + "scopes/3/").json()["clauses"][1] == {"key": "N1", "kind": "never", "text": "Mine."}


def test_only_a_researchers_token_reaches_these_and_only_in_its_environments(desk):
    own = caller(desk.researcher)
    words = {"version": 1, "purpose": "Sums.", "clauses": [{"kind": "never", "text": "A."}], "note": "Shorter."}
    made = own.post(desk.api + "proposals/", words, content_type="application/json").json()["proposal"]["public_id"]
    urls = [desk.api + end for end in ("", "versions/", "versions/1/", "scopes/", "scopes/1/", "proposals/")]
    urls.append(f"/api/v1/proposals/{made}/")
    assert {own.get(url).status_code for url in urls} == {200}

    new = {"format": 1, "environment": "new"}
    trainer = caller(desk.researcher, "trainer", [desk.environment])
    for other in (trainer, caller(desk.researcher, environments=[make_environment()])):
        assert {other.get(url).status_code for url in urls} == {404}
        refused = other.post("/api/v1/environments/", new, content_type="application/json")
        assert refused.status_code == (404 if other is trainer else 400)
    created = [own.post("/api/v1/environments/", new, content_type="application/json") for _ in range(2)]
    assert [one.status_code for one in created] == [201, 400]


def test_odd_input_is_refused_without_a_crash(desk):
    client, slug = caller(desk.researcher), desk.environment.slug
    bodies = ["", "null", "[" * 100_000, "9" * 5000, '{"a": 1, "a": 2}', '{"\\ud800": 1}', b"\xff\xfe\xfd"]
    for odd in ["a\0", "\ud800", 10**30, 1e400, True, None, [[]], {"\0": {}}]:
        clause = {"kind": "never", "text": "A."}
        sections = [{"environment": [odd]}, {"format": odd}, {"note": odd}]
        sections += [{"settings": {key: odd}} for key in ("name", "language")]
        sections += [{"design": {key: odd}} for key in ("version", "prompt")]
        sections += [{"scope": {"purpose": "A.", "clauses": [clause | {key: odd}]}} for key in ("kind", "tags")]
        bodies += [json.dumps({"format": 1, "environment": slug} | section) for section in sections]

    answers = {body[:200]: client.put(desk.api, body, content_type="application/json") for body in bodies}

    assert {body: one.status_code for body, one in answers.items() if one.status_code != 400} == {}
    assert all(isinstance(one.json()["detail"], str) for one in answers.values())
    assert client.get(f"{desk.api}scopes/{10**30}/").status_code == 404
    assert {client.get(desk.api + query).status_code for query in ("?format=", "?format=yaml&format=json")} == {400}
