"""A concern's clauses travel as ordinary proposals, which know nothing of the portfolio."""

from typing import Any

from django.db.models.signals import post_save, pre_save
from django.dispatch import receiver

from lifecycle.changes.models import Proposal, Remark, Revision
from lifecycle.changes.wording import Wording, compare
from lifecycle.portfolio.actions.concerns import follow_proposal
from lifecycle.portfolio.discretion import require_discretion


@receiver(post_save, sender=Proposal)
def follow(sender: object, instance: Proposal, **kwargs: Any) -> None:
    if instance.closed_at:
        follow_proposal(instance)


@receiver(pre_save, sender=Revision)
def keep_revisions_discreet(sender: object, instance: Revision, **kwargs: Any) -> None:
    proposal = instance.proposal
    if proposal.concerns.exists():
        changes = compare(Wording.of_scope(instance.base), Wording.of_revision(instance))
        require_discretion(proposal.author, proposal.environment, instance.note, *(one.after for one in changes))


@receiver(pre_save, sender=Remark)
def keep_remarks_discreet(sender: object, instance: Remark, **kwargs: Any) -> None:
    if instance.proposal.concerns.exists():
        require_discretion(instance.author, instance.proposal.environment, instance.text)
