from types import SimpleNamespace

import pytest
from django.core.exceptions import ValidationError
from django.http import Http404
from django.urls import reverse

from accounts.models import AuditEvent, Notification
from auditplatform.steps.portfolio import steps
from findings.register.actions import open_finding
from findings.register.models import Kind
from findings.register.models import State as FindingState
from lifecycle.changes.actions import proposals
from lifecycle.changes.wording import Wording
from lifecycle.portfolio.access import tags_for, tags_of
from lifecycle.portfolio.actions import concerns
from lifecycle.portfolio.actions.tags import rename_tag, set_tags
from lifecycle.portfolio.discretion import require_discretion
from lifecycle.portfolio.models import Concern, Tag
from lifecycle.portfolio.review import is_in_the_clear
from lifecycle.stages.actions import retire, sign
from scopes.actions import ClauseDraft, write_design, write_scope
from scopes.models import Environment, Role, Stage
from tests.cast import make_environment, make_member, make_researcher
from tests.queries import count_queries

pytestmark = pytest.mark.django_db


@pytest.fixture
def researcher(client):
    researcher = make_researcher()
    client.force_login(researcher)
    return researcher


@pytest.fixture
def clash(researcher):
    """One environment rewards copying, another forbids it, and that is recorded."""
    rewards, forbids = tagged(researcher, R1="copying"), tagged(researcher, N1="copying")
    return SimpleNamespace(rewards=rewards, forbids=forbids, concern=recorded(researcher, rewards, forbids))


def tagged(actor, rank=1, **tags):
    environment = make_environment(rank)
    set_tags(actor=actor, environment=environment, tags={key: [name] for key, name in tags.items()})
    return environment


def tag(name="copying"):
    return Tag.objects.get(name=name)


def recorded(actor, *environments, **about):
    about = about or {"tag": tag()}
    return concerns.record_concern(actor=actor, title="Mixed lesson", text="Risky.", environments=environments, **about)


def url(name, row):
    return reverse(name, args=[row.public_id])


def signals(client, name):
    return client.get(reverse("portfolio")).context[name]


def state(concern):
    return Concern.objects.get(pk=concern.pk).state


def rewrite(actor, environment, clauses):
    write_scope(actor=actor, environment=environment, purpose="A new purpose.", clauses=clauses)


def propose_both(actor, clash, text="Short quotations are fine.", note="Clearer."):
    texts = {clash.rewards: "Quote only what matters.", clash.forbids: text}
    concerns.propose_clauses(actor=actor, concern=clash.concern, kind="ruling", texts=texts, note=note)
    return list(clash.concern.proposals.filter(state="open").order_by("pk"))


def approve(actor, proposal):
    seen = proposals.fingerprint(proposal.revisions.last(), proposal.environment.current_scope())
    proposals.approve(actor=actor, proposal=proposal, seen=seen)


def test_a_tag_follows_its_clause_through_versions_and_leaves_with_it(researcher):
    environment = tagged(researcher, R1=" Showing_ WORK ", N2="bluffing")
    rewrite(researcher, environment, [ClauseDraft("reinforce", "Reworded.", "R1"), ClauseDraft("never", "New.")])
    assert tags_of(researcher, environment) == {"R1": ["showing work"]}
    assert [one.name for one in tags_for(researcher)] == ["showing work"]


@pytest.mark.parametrize(
    ("tags", "refusal"),
    [({"R9": ["a"]}, "no clause R9"), ({"R1": ["a" * 61]}, "60 characters"), ({"R1": ["a\u200b"]}, "invisible")],
)
def test_bad_tags_are_refused_and_change_nothing(researcher, tags, refusal):
    environment = tagged(researcher, R1="copying")
    with pytest.raises(ValidationError, match=refusal):
        set_tags(actor=researcher, environment=environment, tags=tags)
    assert tags_of(researcher, environment) == {"R1": ["copying"]}


def test_the_tagging_page_suggests_and_keeps_what_someone_else_added_meanwhile(client, researcher):
    tagged(researcher, N2="bluffing")
    environment = tagged(researcher, R1="old")
    page = client.get(url("tag-clauses", environment))
    assert "3 of 4 untagged" in page.text
    offered = {row["clause"].key: row["offered"] for _, rows in page.context["form"].groups() for row in rows}
    assert offered == {"R1": ["old"], "N1": [], "N2": ["bluffing"], "E1": []}
    assert "add-N1" in client.post(url("tag-clauses", environment), {"add-N1": "x" * 61}).context["form"].errors

    set_tags(actor=make_researcher(), environment=environment, tags={"R1": ["old", "theirs"]})
    client.post(url("tag-clauses", environment), {"shown-R1": "old", "ticked-N2": "bluffing", "add-N1": "B, a,"})
    assert tags_of(researcher, environment) == {"R1": ["theirs"], "N1": ["a", "b"], "N2": ["bluffing"]}


def test_merging_tags_reveals_a_conflict_and_carries_concerns_along(client, researcher):
    rewards, forbids = tagged(researcher, R1="quoting"), tagged(researcher, N1="copying")
    set_tags(actor=researcher, environment=forbids, tags={"N1": ["copying"], "E1": ["copying", "quoting"]})
    concern = recorded(researcher, rewards, tag=tag("quoting"))
    assert signals(client, "conflicts") == []
    assert client.post(url("portfolio-tag", tag("quoting")), {"name": "Copying"}).url == url("portfolio-tag", tag())
    assert [one.unrecorded for one in signals(client, "conflicts")] == [{rewards, forbids}]
    assert (list(tags_for(researcher)), list(tag().concerns.all())) == ([tag()], [concern])


def test_a_rename_from_below_does_not_split_a_tag(researcher):
    low, high = tagged(researcher, R1="copying"), tagged(researcher, 3, N1="copying")
    rename_tag(actor=make_researcher(1), tag=tag(), name="quoting")
    assert (tags_of(researcher, high), is_in_the_clear(low)) == ({"N1": ["quoting"]}, False)


@pytest.mark.parametrize(
    ("scopes", "conflicts", "unbounded"),
    [
        (["R1", "N1"], 1, 0),
        (["R1 N1"], 0, 0),
        (["R1 N1", "R1 N2"], 0, 0),
        (["R1 N1", "R1"], 1, 0),
        (["R1", "R1"], 0, 0),
        (["R1", "R1", "R1"], 0, 1),
        (["R1", "R1", "R1 E1"], 0, 0),
    ],
)
def test_signals_from_tags(client, researcher, scopes, conflicts, unbounded):
    environments = [tagged(researcher, **dict.fromkeys(keys.split(), "copying")) for keys in scopes]
    page = client.get(reverse("portfolio")).context
    assert (len(page["conflicts"]), len(page["unbounded"])) == (conflicts, unbounded)
    retire(researcher, environments[0], "Done with.")
    assert signals(client, "conflicts") == signals(client, "unbounded") == []


def test_a_flaw_repeats_only_across_environments(client, researcher):
    first, second = make_environment(), make_environment()

    def find(environment, kind, key):
        return open_finding(actor=researcher, environment=environment, key=key, title="A flaw", kind=kind)

    for environment, kind, key in [(first, Kind.LEAK, "a"), (first, Kind.LEAK, "b"), (second, Kind.TOO_STRICT, "c")]:
        find(environment, kind, key)
    assert signals(client, "flaws") == []
    repeat = find(second, Kind.LEAK, "d")
    [signal] = signals(client, "flaws")
    assert (signal.title, signal.unrecorded) == ("Sandbox leak in 2 environments", {first, second})
    recorded(researcher, first, second, flaw=Kind.LEAK)
    assert [one.unrecorded for one in signals(client, "flaws")] == [set()]
    second.findings.filter(pk=repeat.pk).update(state=FindingState.DISMISSED)
    assert signals(client, "flaws") == []


def test_search_by_words_tag_and_choice(client, researcher):
    first, second = tagged(researcher, N2="bluffing"), make_environment()

    def found(**query):
        page = client.get(reverse("portfolio-scopes"), query).context["page"]
        return {scope.environment: [clause.key for clause in scope.clauses] for scope in page}

    assert found(q="HOPE several") == {first: ["N1"], second: ["N1"]}
    assert found(q="bluff") == found(tag=tag("bluffing").public_id) == {first: ["N2"]}
    assert found(environments=second.public_id) == {second: ["R1", "N1", "N2", "E1"]}
    assert found(q="teach careful") == {first: [], second: []}
    assert found(q="absent") == found(tag="nonsense") == found(environments="nonsense") == {}


def test_nothing_above_a_researchers_clearance_changes_their_pages(client, researcher):
    low = tagged(researcher, R1="copying")
    junior = make_researcher(1)
    client.force_login(junior)
    names = ["portfolio", "portfolio-scopes", "portfolio-tags", "portfolio-concerns", "record-portfolio-concern"]
    pages = [
        *map(reverse, names),
        url("tag-clauses", low),
        url("portfolio-tag", tag()),
        url("environment-signals", low),
    ]

    def read():
        texts = [client.get(page).text for page in pages]
        return [line for text in texts for line in text.splitlines() if "csrf" not in line.lower()], list(steps(junior))

    before = read()
    high = tagged(researcher, 3, N1="copying", N2="sandbagging")
    concern = recorded(researcher, low, high)
    assert read() == before
    assert client.get(url("portfolio-tag", tag("sandbagging"))).status_code == 404
    assert client.get(url("portfolio-concern", concern)).status_code == 404
    assert not Notification.objects.filter(user=junior).exists()
    with pytest.raises(Http404):
        concerns.dismiss(actor=junior, concern=concern, note="No.")
    assert "sandbagging" not in str(list(AuditEvent.objects.values()))


@pytest.mark.parametrize("role", [Role.DESIGNER, Role.LEAD, Role.AUDITOR])
def test_only_researchers_read_or_write_tags(researcher, role):
    environment = tagged(researcher, R1="copying")
    member = make_member(environment, role)
    assert (tags_of(member, environment), list(tags_for(member)), list(steps(member))) == ({}, [], [])
    with pytest.raises(ValidationError, match="do not have the right"):
        set_tags(actor=member, environment=environment, tags={"R1": []})


def test_a_conflict_holds_up_the_review_until_it_is_recorded_and_closed(client, researcher):
    low, high = tagged(researcher, R1="copying"), tagged(researcher, 3, N1="copying")
    untagged, junior = make_environment(), make_researcher(1)
    Environment.objects.update(stage=Stage.PORTFOLIO)

    def clear(environment):
        return sign(actor=junior, environment=environment, step=Stage.PORTFOLIO, version=1, statement="Fits.").stage

    assert clear(untagged) == Stage.CLEARED
    assert [step.title for step in steps(researcher)] == ["1 conflict between scopes"]
    with pytest.raises(ValidationError) as unrecorded:
        clear(low)

    form = client.get(signals(client, "conflicts")[0].record_url).context["form"]
    typed = {name: form[name].value() or "" for name in form.fields} | {"text": "It may key on tone."}
    assert client.post(reverse("record-portfolio-concern"), typed).url == url(
        "portfolio-concern", Concern.objects.get()
    )
    client.post(reverse("record-portfolio-concern"), typed)
    concern = Concern.objects.get()
    assert (set(concern.environments.all()), concern.tag) == ({low, high}, tag())
    assert [step.title for step in steps(researcher)] == ["1 portfolio concern to settle"]
    with pytest.raises(ValidationError) as unsettled:
        clear(low)
    words = ["Still needed: No open concern or unrecorded conflict in the portfolio."]
    assert unrecorded.value.messages == unsettled.value.messages == words

    client.post(url("portfolio-concern", concern), {"way": "dismiss", "dismiss-note": "The tasks differ."})
    assert clear(low) == Stage.CLEARED


def test_a_closed_concern_does_not_cover_what_is_tagged_later(researcher, clash):
    concerns.dismiss(actor=researcher, concern=clash.concern, note="The tasks differ.")
    assert is_in_the_clear(clash.rewards)
    set_tags(actor=researcher, environment=clash.forbids, tags={"N2": ["copying"]})
    assert not is_in_the_clear(clash.rewards)


def test_a_fix_must_be_on_record_and_a_reopened_concern_needs_another(client, researcher, clash):
    page = url("portfolio-concern", clash.concern)
    fix = {"way": "fix", "fix-environment": clash.rewards.public_id, "fix-note": "No longer paid."}
    refused = client.post(page, fix).text
    assert "Nothing has changed in" in refused and "No longer paid." in refused
    write_design(actor=researcher, environment=clash.rewards, prompt="A", sandbox="B", grader="C")
    assert client.post(page, fix).status_code == client.post(page, fix).status_code == 302
    assert [one.evidence for one in clash.concern.entries.all()] == ["Its design is at a new version, 2."]
    assert is_in_the_clear(clash.forbids)

    client.post(page, {"way": "reopen", "reopen-note": "It is still paid."})
    assert "Nothing has changed in" in client.post(page, fix).text
    assert not is_in_the_clear(clash.forbids)


def test_a_verified_finding_is_a_fix_only_if_it_was_verified_since(researcher):
    environment = make_environment()
    finding = open_finding(actor=researcher, environment=environment, key="a", title="A flaw", kind=Kind.LEAK)

    def move(state):
        environment.findings.update(state=state)
        finding.entries.create(state=state)

    move(FindingState.VERIFIED)
    concern = recorded(researcher, environment, flaw=Kind.LEAK)
    fix = {"actor": researcher, "concern": concern, "environment": environment, "note": "Closed."}
    with pytest.raises(ValidationError, match="Nothing has changed"):
        concerns.settle_with_fix(**fix)
    move(FindingState.OPEN)
    move(FindingState.VERIFIED)
    concerns.settle_with_fix(**fix)
    assert concern.entries.get().evidence == "Finding 1 is verified."


def test_a_counter_example_must_bound_the_behaviour_and_keeps_its_own_tier(client, researcher):
    many = [tagged(researcher, R1="copying") for _ in range(3)]
    concern, counter = recorded(researcher, *many), make_environment(3)

    def link(environment):
        concerns.settle_with_counter_example(actor=researcher, concern=concern, environment=environment, note="Stops.")

    with pytest.raises(ValidationError, match="another environment"):
        link(many[0])
    with pytest.raises(ValidationError, match="No clause of"):
        link(counter)
    set_tags(actor=researcher, environment=counter, tags={"N1": ["copying"]})
    link(counter)
    assert all(map(is_in_the_clear, [*many, counter]))
    assert counter.name in client.get(url("portfolio-concern", concern)).text
    client.force_login(make_researcher(1))
    below = client.get(url("portfolio-concern", concern)).text
    assert ("Settled" in below, counter.name in below, "Stops." in below) == (True, False, False)


def test_clauses_settle_a_concern_at_the_last_approval_and_tell_the_designer_nothing(client, researcher, clash):
    first, second = propose_both(researcher, clash)
    assert propose_both(researcher, clash) == [first, second]
    designer = make_member(clash.rewards, Role.DESIGNER)
    approve(designer, first)
    assert (state(clash.concern), is_in_the_clear(clash.rewards)) == ("proposed", False)
    approve(make_researcher(), second)
    assert (state(clash.concern), is_in_the_clear(clash.rewards)) == ("settled", True)
    assert tags_of(researcher, clash.forbids) == {"N1": ["copying"], "E2": ["copying"]}

    client.force_login(designer)
    for page in (url("scope-proposal", first), url("scope", clash.rewards), url("lifecycle", clash.rewards)):
        text = client.get(page).text
        assert clash.rewards.name in text
        assert not any(secret in text for secret in (clash.forbids.name, "copying", "Mixed lesson", "Short quotations"))


def test_a_declined_clause_reopens_the_concern_and_only_that_one_is_proposed_again(researcher, clash):
    first, second = propose_both(researcher, clash)
    colleague = make_researcher()
    approve(colleague, first)
    proposals.decline(actor=colleague, proposal=second, reason="Too vague.")
    assert state(clash.concern) == "open"
    assert Notification.objects.filter(user=researcher, headline__contains="open again").count() == 1
    [again] = propose_both(researcher, clash, text="One marked sentence is fine.")
    approve(colleague, again)
    assert state(clash.concern) == "settled"


def test_no_word_of_such_a_proposal_names_another_environment(researcher, clash):
    for words in ({"text": f"Unlike {clash.rewards.slug}."}, {"note": f"See {clash.forbids.name.upper()}."}):
        with pytest.raises(ValidationError, match="learn nothing of the others"):
            propose_both(researcher, clash, **words)
        assert not clash.rewards.proposals.exists()
    first, _ = propose_both(researcher, clash)
    with pytest.raises(ValidationError, match="learn nothing of the others"):
        proposals.remark(actor=researcher, proposal=first, text=f"To match {clash.forbids}.")
    scope = Wording.of_scope(clash.rewards.current_scope())
    clauses = [*scope.clauses, ClauseDraft("ruling", f"As in {clash.forbids}.")]
    with pytest.raises(ValidationError, match="learn nothing of the others"):
        proposals.revise(actor=researcher, proposal=first, based_on=1, purpose=scope.purpose, clauses=clauses, note="A")


def test_an_approval_whose_comment_is_refused_is_not_saved(client, researcher, clash):
    first, _ = propose_both(researcher, clash)
    client.force_login(make_researcher())
    seen = proposals.fingerprint(first.revisions.last(), clash.rewards.current_scope())
    page = client.post(url("scope-proposal", first), {"action": "approve", "seen": seen, "text": clash.forbids.name})
    assert ("learn nothing of the others" in page.text, clash.rewards.current_scope().number) == (True, 1)


def test_what_counts_as_naming_an_environment(researcher):
    own = make_environment()
    own.name = "Law exams"
    for name, rank in [("Law", 1), ("Law exams abroad", 1), ("Lease review (old)", 1), ("Secret", 3)]:
        Environment.objects.filter(pk=make_environment(rank, with_scope=False).pk).update(name=name)
    junior = make_researcher(1)
    require_discretion(junior, own, "In law exams, a flaw is lawful.", "A secret is not theirs to know of.")
    for text in ("As in Law.", "law exams abroad", "the LEASE\n  review's rule", "lea\u200bse_review"):
        with pytest.raises(ValidationError):
            require_discretion(junior, own, text)


def test_no_page_asks_more_as_the_portfolio_grows(client, researcher, clash):
    open_finding(actor=researcher, environment=clash.rewards, key="a", title="A flaw", kind=Kind.LEAK)
    pages = [reverse(name) for name in ("portfolio", "portfolio-scopes", "portfolio-tags", "portfolio-concerns")]
    pages += [url("portfolio-tag", tag()), url("tag-clauses", clash.rewards), url("portfolio-concern", clash.concern)]
    before = [count_queries(client, page) for page in pages]
    for _ in range(3):
        another = tagged(researcher, R1="copying", N1="hedging")
        open_finding(actor=researcher, environment=another, key="a", title="A flaw", kind=Kind.LEAK)
        recorded(researcher, another, clash.forbids)
        clash.concern.environments.add(another)
    assert [count_queries(client, page) for page in pages] == before
