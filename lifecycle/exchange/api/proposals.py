from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from lifecycle.changes import access
from lifecycle.changes.actions import proposals
from lifecycle.changes.models import Proposal
from lifecycle.changes.wording import Wording, compare, merge_into
from lifecycle.exchange.api import serializers
from lifecycle.exchange.api.base import VIA, ExchangeView, body_of, listed
from lifecycle.exchange.document import drafts_of
from lifecycle.exchange.exports import record_export
from scopes.api.calls import environment_of, owner_of, researchers_environments
from scopes.api.pages import page_of

PROPOSAL = serializers.ProposalSerializer


def _proposal_of(request: Request, public_id: UUID) -> Proposal:
    readable = access.proposals_for(owner_of(request))
    return get_object_or_404(readable, environment__in=researchers_environments(request), public_id=public_id)


def _decidable(request: Request, public_id: UUID) -> Proposal:
    proposal = _proposal_of(request, public_id)
    if not access.decidable_proposals(owner_of(request)).filter(pk=proposal.pk).exists():
        raise ValidationError("Nobody decides their own proposal. Ask another researcher or the designer.")
    return proposal


def _words(request: Request) -> dict[str, Any]:
    given = body_of(request, serializers.ProposedScopeSerializer).data
    words = {"purpose": given["purpose"], "clauses": drafts_of(given)}
    return words | {"based_on": given["version"], "note": given["note"]}


def _shown(request: Request, proposal: Proposal, status: int = 200) -> Response:
    proposal.refresh_from_db()
    environment, revision = proposal.environment, proposal.revisions.latest("pk")
    current = environment.scopes.latest("number")
    against = revision.base if proposal.closed_at else current
    merged = merge_into(against, revision)
    record_export(owner_of(request), environment, VIA)
    shown = {
        "proposal": proposal,
        "environment": environment.slug,
        "scope": {"version": revision.base.number, "note": revision.note, **vars(Wording.of_revision(revision))},
        "changes": compare(Wording.of_scope(against), merged.wording),
        "conflicts": merged.conflicts,
        "seen": proposals.fingerprint(revision, current),
        "remarks": proposal.remarks.select_related("author"),
    }
    return Response(serializers.ProposalSerializer(shown).data, status=status)


class Proposals(ExchangeView):
    @extend_schema(parameters=[serializers.ExchangePageQuery], responses=page_of(serializers.ProposalSummarySerializer))
    def get(self, request: Request, slug: str) -> Response:
        """The proposed changes to the scope, newest first."""
        made = access.proposals_for(owner_of(request)).filter(environment=environment_of(request, slug))
        made = made.select_related("author", "closed_by", "result")
        return listed(request, made, serializers.ProposalSummarySerializer)

    @extend_schema(request=serializers.ProposedScopeSerializer, responses={201: PROPOSAL})
    def post(self, request: Request, slug: str) -> Response:
        """Propose the scope as it should read. Sending the same again makes no second proposal."""
        environment = environment_of(request, slug)
        made = proposals.propose(actor=owner_of(request), environment=environment, **_words(request))
        return _shown(request, made, 201)


class OneProposal(ExchangeView):
    @extend_schema(responses=PROPOSAL)
    def get(self, request: Request, public_id: UUID) -> Response:
        """A proposal, with what it would change and its discussion."""
        return _shown(request, _proposal_of(request, public_id))

    @extend_schema(request=serializers.ProposedScopeSerializer, responses=PROPOSAL)
    def put(self, request: Request, public_id: UUID) -> Response:
        """Revise your own proposal."""
        proposal = _proposal_of(request, public_id)
        return _shown(request, proposals.revise(actor=owner_of(request), proposal=proposal, **_words(request)))


class Approve(ExchangeView):
    @extend_schema(request=serializers.ApprovalSerializer, responses=PROPOSAL)
    def post(self, request: Request, public_id: UUID) -> Response:
        """Approve it, which saves the next version. Refused if it or the scope has changed since you read it."""
        proposal = _decidable(request, public_id)
        given = body_of(request, serializers.ApprovalSerializer).data
        return _shown(request, proposals.approve(actor=owner_of(request), proposal=proposal, **given))


class Decline(ExchangeView):
    @extend_schema(request=serializers.ProposalCommentSerializer, responses=PROPOSAL)
    def post(self, request: Request, public_id: UUID) -> Response:
        """Decline it, with your reason."""
        proposal = _decidable(request, public_id)
        reason = body_of(request, serializers.ProposalCommentSerializer).data["text"]
        proposals.decline(actor=owner_of(request), proposal=proposal, reason=reason)
        return _shown(request, proposal)


class Withdraw(ExchangeView):
    @extend_schema(request=serializers.ProposalWithdrawalSerializer, responses=PROPOSAL)
    def post(self, request: Request, public_id: UUID) -> Response:
        """Withdraw your own proposal."""
        proposal = _proposal_of(request, public_id)
        reason = body_of(request, serializers.ProposalWithdrawalSerializer).data.get("text", "")
        proposals.withdraw(actor=owner_of(request), proposal=proposal, reason=reason)
        return _shown(request, proposal)


class Comments(ExchangeView):
    @extend_schema(request=serializers.ProposalCommentSerializer, responses=PROPOSAL)
    def post(self, request: Request, public_id: UUID) -> Response:
        """Add to its discussion."""
        proposal = _proposal_of(request, public_id)
        text = body_of(request, serializers.ProposalCommentSerializer).data["text"]
        proposals.remark(actor=owner_of(request), proposal=proposal, text=text)
        return _shown(request, proposal)
