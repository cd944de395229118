"""Cases, as a researcher follows them. A verdict is given only on the page, by someone who has read the rollout."""

from typing import Any
from uuid import UUID

from django.db.models import F, Q, QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.trail import record
from reviews.access import escalations_for, escapes_for, inbox_of
from reviews.actions.flaws import LONGEST_NOTE, acknowledge_escape
from reviews.actions.picking import send_to_review
from reviews.models import Case, Decision, Escalation, FlawReport, Outcome
from rollouts.api.access import part_of, rollout_of
from rollouts.api.serializers import RolloutSerializer
from scopes.api.calls import owner_of, researchers_environments
from scopes.api.inputs import Input, body_in, query_in
from scopes.api.pages import PageQuery, page, page_of


class CaseSerializer(serializers.Serializer[Any]):
    rollout = serializers.UUIDField(source="rollout.public_id")
    state = serializers.ChoiceField(Case.State.values)


class DecisionSerializer(serializers.Serializer[Any]):
    public_id = serializers.UUIDField()
    created_at = serializers.DateTimeField()
    rollout = RolloutSerializer(source="case.rollout")
    outcome = serializers.ChoiceField(Outcome.values)
    basis = serializers.ChoiceField(Decision.Basis.values)
    scope_version = serializers.IntegerField(source="scope.number")
    clauses = serializers.ListField(child=serializers.CharField())
    reason = serializers.CharField()
    stands = serializers.BooleanField(help_text="False once its case was reopened.")


class DecisionQuery(PageQuery):
    audit = serializers.UUIDField(source="case__items__audit__public_id", required=False, help_text="In its sample.")
    outcome = serializers.ChoiceField(Outcome.values, required=False)
    stands = serializers.BooleanField(default=True, help_text="False lists those that were reopened.")


class EscalationSerializer(serializers.Serializer[Any]):
    public_id = serializers.UUIDField()
    environment = serializers.CharField(source="case.environment.slug")
    rollout = serializers.UUIDField(source="case.rollout.public_id")
    reason = serializers.ChoiceField(Escalation.Reason.values)
    due_at = serializers.DateTimeField()
    page = serializers.SerializerMethodField(help_text="The path at which you decide it.")

    def get_page(self, escalation: Escalation) -> str:
        return reverse("escalation", args=[escalation.public_id])


class EscalationQuery(PageQuery):
    environment = serializers.CharField(source="case__environment__slug", required=False)


class EscapeSerializer(serializers.Serializer[Any]):
    public_id = serializers.UUIDField()
    created_at = serializers.DateTimeField()
    environment = serializers.CharField(source="rollout.part.environment.slug")
    rollout = serializers.UUIDField(source="rollout.public_id")
    note = serializers.CharField()
    acknowledged_at = serializers.DateTimeField(source="acknowledgement.created_at", allow_null=True)


class EscapeQuery(PageQuery):
    environment = serializers.CharField(source="rollout__part__environment__slug", required=False)


class AcknowledgementSerializer(Input):
    note = serializers.CharField(default="", allow_blank=True, max_length=LONGEST_NOTE, help_text="What happens next.")


class SendToReview(APIView):
    @extend_schema(request=None, responses=CaseSerializer)
    def post(self, request: Request, public_id: UUID) -> Response:
        """Put a rollout at the front of the auditors' line. That moves no estimate."""
        rollout = rollout_of(request, public_id)
        return Response(CaseSerializer(send_to_review(actor=owner_of(request), rollout=rollout)).data)


class Decisions(APIView):
    @extend_schema(parameters=[DecisionQuery], responses=page_of(DecisionSerializer))
    def get(self, request: Request, public_id: UUID) -> Response:
        """How the run's cases were settled, oldest first. They are no fair sample: take rates from an audit."""
        part = part_of(request, public_id)
        decisions = (
            Decision.objects.filter(case__rollout__part=part)
            .annotate(stands=Q(case__decision__isnull=False, case__decision=F("pk")))
            .select_related("scope", "case__rollout__part__run", "case__rollout__part__environment")
        )
        response = page(request, decisions, DecisionSerializer, query_in(request, DecisionQuery), newest_first=False)
        record(owner_of(request), "run.decisions_exported", part, decisions=len(response.data["results"]))
        return response


class Escalations(APIView):
    @extend_schema(parameters=[EscalationQuery], responses=page_of(EscalationSerializer))
    def get(self, request: Request) -> Response:
        """The cases that wait for you, oldest first."""
        covered, owner = Q(case__environment__in=researchers_environments(request)), owner_of(request)
        waiting = inbox_of(owner).filter(covered).select_related("case__environment", "case__rollout")
        query, ever = query_in(request, EscalationQuery), escalations_for(owner).filter(covered)
        return page(request, waiting, EscalationSerializer, query, newest_first=False, once_listed=ever)


class Escapes(APIView):
    @extend_schema(parameters=[EscapeQuery], responses=page_of(EscapeSerializer))
    def get(self, request: Request) -> Response:
        """Reported attempts to escape the sandbox."""
        return page(request, _escapes(request), EscapeSerializer, query_in(request, EscapeQuery))


class EscapeAcknowledgement(APIView):
    @extend_schema(request=AcknowledgementSerializer, responses=EscapeSerializer)
    def post(self, request: Request, public_id: UUID) -> Response:
        """Say that you have read it, which takes it off every researcher's pages."""
        report = get_object_or_404(_escapes(request), public_id=public_id)
        acknowledge_escape(actor=owner_of(request), report=report, **body_in(request, AcknowledgementSerializer))
        return Response(EscapeSerializer(_escapes(request).get(pk=report.pk)).data)


def _escapes(request: Request) -> QuerySet[FlawReport]:
    reports = escapes_for(owner_of(request)).filter(rollout__part__environment__in=researchers_environments(request))
    return reports.select_related("rollout__part__environment", "acknowledgement")
