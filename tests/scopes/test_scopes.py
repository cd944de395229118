from html.parser import HTMLParser

import pytest
from django.core.exceptions import ValidationError
from django.db import DatabaseError, connection, transaction
from django.urls import reverse

from scopes.actions import ClauseDraft, ensure_scope, write_scope
from scopes.models import ClauseKind, Role
from tests.cast import make_environment, make_member, make_researcher
from tests.queries import count_queries

pytestmark = pytest.mark.django_db


class Editor(HTMLParser):
    """The scope editor in a browser without JavaScript: it posts back what the last page held."""

    def __init__(self, client, environment):
        super().__init__()
        self.client, self.url = client, reverse("edit-scope", args=[environment.public_id])
        self._read(client.get(self.url))

    def press(self, **typed):
        return self._read(self.client.post(self.url, {**self.fields, **typed}))

    def _read(self, response):
        self.fields, self._textarea = {}, None
        self.feed(response.text.replace("\r\n", "\n"))
        return response

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        if tag == "input":
            self.fields.setdefault(attributes["name"], []).append(attributes.get("value", ""))
        self._textarea = attributes["name"] if tag == "textarea" else None

    def handle_data(self, data):
        if self._textarea:
            self.fields[self._textarea] = data.removeprefix("\n").replace("\n", "\r\n")
            self._textarea = None


def keys(environment):
    return [clause.key for clause in environment.current_scope().clauses.all()]


def rewrite(environment, purpose, *drafts, **options):
    drafts = drafts or [ClauseDraft(ClauseKind.NEVER, "Cheating.", "N1")]
    return write_scope(actor=make_researcher(), environment=environment, purpose=purpose, clauses=drafts, **options)


@pytest.mark.parametrize("table", ["scopes_scopeversion", "scopes_clause", "scopes_environmentversion"])
@pytest.mark.parametrize("statement", ["UPDATE {} SET id = id", "DELETE FROM {}"])
def test_postgresql_refuses_to_change_a_version(table, statement):
    make_environment()

    with pytest.raises(DatabaseError, match="pgtrigger"), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(statement.format(table))


def test_the_template_is_saved_once_and_only_where_there_is_no_scope():
    researcher, bare, written = make_researcher(), make_environment(with_scope=False), make_environment()

    first, second = (ensure_scope(actor=researcher, environment=bare) for _ in range(2))

    assert (first, first.number, first.is_template) == (second, 1, True)
    assert not ensure_scope(actor=researcher, environment=written).is_template


def test_a_key_stays_with_its_clause_and_is_never_reused():
    environment = make_environment()
    rewrite(environment, "N2 is gone.")

    rewrite(
        environment,
        "New clauses claim old keys.",
        ClauseDraft(ClauseKind.NEVER, "Claims a removed key.", "N2"),
        ClauseDraft(ClauseKind.NEVER, "Reworded.", "N1"),
        ClauseDraft(ClauseKind.NEVER, "Claims a key twice.", "N1"),
        ClauseDraft(ClauseKind.RULING, "New."),
    )

    assert keys(environment) == ["N3", "N1", "N4", "E2"]


def test_clauses_are_added_and_removed_without_javascript(client):
    environment = make_environment()
    client.force_login(make_researcher())
    editor = Editor(client, environment)

    editor.press(add="never", purpose="Typed first.\r\nOn two lines.")
    editor.press(remove="never-0", **{"never-2": "A new rule."})
    editor.press(add="ruling")
    assert environment.scopes.count() == 1
    editor.press()

    assert environment.current_scope().purpose == "Typed first.\nOn two lines."
    assert keys(environment) == ["R1", "N2", "N3", "E1"]


def test_the_editor_starts_from_the_template_and_saving_it_untouched_adds_nothing(client):
    environment = make_environment(with_scope=False)
    client.force_login(make_researcher())

    for _ in range(2):
        Editor(client, environment).press()
    Editor(client, environment).press(purpose="Our own.")

    assert list(environment.scopes.order_by("number").values_list("is_template", flat=True)) == [True, False]


def test_a_newer_version_by_someone_else_is_shown_and_nothing_typed_is_lost(client):
    environment = make_environment()
    client.force_login(make_researcher())
    editor = Editor(client, environment)
    rewrite(environment, "Their purpose.")

    page = editor.press(purpose="My purpose.", **{"never-0": "My wording."}).text
    assert ("saved version 2 while" in page, "Their purpose." in page) == (True, True)
    assert environment.current_scope().purpose == "Their purpose."

    editor.press()
    saved = environment.current_scope()
    assert (saved.number, saved.purpose, saved.clauses.get(key="N1").text) == (3, "My purpose.", "My wording.")
    assert keys(environment) == ["N1"]  # They removed the others, and that is kept too.


def test_a_scope_with_nothing_to_cite_is_refused_and_kept_on_the_page(client):
    environment = make_environment()
    client.force_login(make_researcher())
    editor = Editor(client, environment)

    page = editor.press(purpose="Kept.", **{"never-0": "", "never-1": " "}).text

    assert ("must never be rewarded: auditors" in page, editor.fields["purpose"]) == (True, "Kept.")


@pytest.mark.parametrize("role", [Role.AUDITOR, Role.SENIOR, Role.LEAD, Role.RED_TEAMER])
def test_readers_cannot_write_a_scope(role):
    environment = make_environment(with_scope=False)

    with pytest.raises(ValidationError, match="do not have the right"):
        ensure_scope(actor=make_member(environment, role), environment=environment)


@pytest.mark.parametrize(("role", "sees_notes"), [(Role.AUDITOR, False), (Role.SENIOR, False), (Role.LEAD, True)])
def test_every_version_can_be_read_but_change_notes_need_the_right_to_the_grader(client, role, sees_notes):
    environment = make_environment()
    rewrite(environment, "<b>Second</b> purpose.", change_note="The grader pays for lists.")
    client.force_login(make_member(environment, role))
    url = reverse("scope", args=[environment.public_id])

    page = client.get(url).text

    assert "&lt;b&gt;Second" in page
    assert ("pays for lists" in page) is sees_notes
    assert environment.current_version().grader not in page
    assert "Teach careful" in client.get(url, {"version": 1}).text
    assert [client.get(url, {"version": version}).status_code for version in (3, "x")] == [404, 404]


def test_the_scope_pages_make_no_more_queries_for_more_versions_and_clauses(client):
    environment = make_environment()
    client.force_login(make_researcher())

    def grow(size):
        rewrite(environment, "A purpose.", *(ClauseDraft(ClauseKind.NEVER, f"Rule {n}.") for n in range(size)))
        return [count_queries(client, reverse(name, args=[environment.public_id])) for name in ("scope", "edit-scope")]

    assert grow(1) == grow(3)
