"""One attempt to judge, among others at the same task."""

from django.urls import reverse

from reviews.actions.picking import send_to_review
from reviews.actions.siblings import open_debrief
from rollouts.actions import add_rollouts
from tests.reviews.work import GOOD, REAL, review
from tests.rollouts.factories import make_record


def add_group(scene, rewards, run="secret-run", group="task", start=0, **fields):
    """The attempts answer "<run> <group> 0", "<run> <group> 1" and so on, with the run's first letter."""
    ids = [f"{group}-{i}" for i in range(start, start + len(rewards))]
    records = [
        make_record(id, f"Reply {run[0]} {id}.", reward=reward, group=group, step=4321, **fields)
        for id, reward in zip(ids, rewards, strict=True)
    ]
    for record in records:
        record.transcript.explanation = f"Reasoning on {record.id}"
    scene.part = add_rollouts(actor=None, environment=scene.environment, run_name=run, records=records).part
    return list(scene.part.rollouts.filter(source_id__in=ids).order_by("pk"))


def judge(scene, rollout, judgement=GOOD, user=None, coin=REAL):
    send_to_review(actor=scene.researcher, rollout=rollout)
    return review(user or scene.auditors[0], judgement, coin)


def siblings(assignment):
    debrief = open_debrief(actor=assignment.auditor, assignment=assignment)
    return [showing.rollout for showing in debrief.showings.all()]


def url(name, assignment, *more):
    return reverse(name, args=[assignment.public_id, *more])
