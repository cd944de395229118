from collections.abc import Iterator, Sequence
from typing import cast

from django.core.cache import cache, caches
from django.db.models import QuerySet
from django.urls import reverse

from accounts.prepared import prepared
from rollouts.models import Import, Rollout, StoredTranscript
from rollouts.transcript import Transcript, unpack
from rollouts.viewer.guide import ACTION_RULES, Guide, likely_action_rule, shared_sentences
from rollouts.viewer.page import TranscriptView, view_of
from rollouts.viewer.text import Mark
from scopes.models import Environment, ReadingGuide

SAMPLED_RUNS, SAMPLED_PER_RUN, SPREAD_OVER = 3, 16, 2000
SAMPLED_BYTES = 3_000_000  # Compressed.
LEARNED_FOR_SECONDS = 3600

Learned = tuple[frozenset[int], str]


def guide_for(environment: Environment) -> Guide:
    chosen = _chosen.first(environment.pk) or ReadingGuide()
    shared, likely_rule = learned_of(environment)
    rule = likely_rule if chosen.action_rule == "auto" else chosen.action_rule
    built_in = ACTION_RULES[rule][1] if rule in ACTION_RULES else ""
    return Guide(
        shared=shared,
        action_pattern=chosen.action_pattern if rule == "custom" else built_in,
        facts=chosen.facts,
        files=chosen.files,
        files_field=chosen.files_field,
        glossary=chosen.glossary,
        environment_id=environment.pk,
    )


def view_rollout(
    rollout: Rollout, transcript: Transcript | None = None, marks: Sequence[Mark] = (), name: str = "turn"
) -> TranscriptView:
    """For seniors and researchers: its parts load by the rollout's id, which an auditor must never see."""
    url = reverse("transcript", args=[rollout.public_id])
    return view_of(transcript or rollout.transcript(), guide_for(rollout.part.environment), url, marks, name)


def learned_of(environment: Environment) -> Learned:
    """The sentences that its prompts share, and the action rule that fits. A new run makes it look again."""
    key = f"reading:{environment.public_id}:{_newest_part.first(environment.pk)}"

    def learn() -> Learned:
        transcripts = list(sample_of(environment))
        return shared_sentences(transcripts), likely_action_rule(transcripts)

    learned = caches["process"].get_or_set(key, lambda: cache.get_or_set(key, learn, LEARNED_FOR_SECONDS))
    return cast(Learned, learned)


@prepared
def _chosen(environment_id: int) -> QuerySet[ReadingGuide]:
    return ReadingGuide.objects.filter(environment=environment_id)


@prepared
def _newest_part(environment_id: int) -> QuerySet[Import, int]:
    finished = Import.objects.filter(parts__part__environment=environment_id, state=Import.State.DONE)
    return finished.values_list("parts__part", flat=True).order_by("-parts__part_id")[:1]


def sample_of(environment: Environment) -> Iterator[Transcript]:
    """From the newest runs, and spread out, since neighbours are attempts at the same task."""
    picked: list[int] = []
    for part in environment.run_parts.order_by("-pk")[:SAMPLED_RUNS]:
        ids = list(part.rollouts.order_by("pk").values_list("pk", flat=True)[:SPREAD_OVER])
        picked += ids[:: max(1, len(ids) // SAMPLED_PER_RUN)]
    budget = SAMPLED_BYTES
    for body in StoredTranscript.objects.filter(rollout__in=picked).values_list("body", flat=True).iterator(4):
        yield unpack(bytes(body))
        if (budget := budget - len(body)) < 0:
            return
