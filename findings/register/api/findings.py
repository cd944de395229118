"""Listing, opening and changing findings."""

from typing import Any
from uuid import UUID

from django.db.models import Prefetch, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from findings.register import actions
from findings.register.access import findings_for, possible_owners
from findings.register.causes import Suggestion, real_rollouts, suggestions_for
from findings.register.models import Entry, Finding, Fix, Kind, Severity, State
from scopes.api.calls import environment_of, owner_of, researchers_environments
from scopes.api.inputs import Input, Named, body_in, query_in
from scopes.api.pages import PageQuery, page, page_of
from scopes.models import Environment


def _note(**options: Any) -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, max_length=5000, **options)


class FindingSerializer(serializers.ModelSerializer[Finding]):
    environment = serializers.CharField(source="environment.slug")
    severity = Named(Severity)
    owner = serializers.UUIDField(source="owner.public_id", allow_null=True)

    class Meta:
        model = Finding
        fields = ["public_id", "created_at", "environment", "number", "state", "version", *actions.LABELS]


class FindingEntrySerializer(serializers.Serializer[Any]):
    created_at = serializers.DateTimeField()
    by = serializers.CharField(source="byline")
    summary = serializers.CharField()
    note = serializers.CharField()


class FindingHistorySerializer(FindingSerializer):
    history = FindingEntrySerializer(many=True)

    class Meta(FindingSerializer.Meta):
        fields = [*FindingSerializer.Meta.fields, "history"]


class FindingQuery(PageQuery):
    state = serializers.ChoiceField(State.values, required=False)
    kind = serializers.ChoiceField(Kind.values, required=False)
    severity = Named(Severity, required=False)


class FindingChangeSerializer(Input):
    title = serializers.CharField(required=False, max_length=200)
    kind = serializers.ChoiceField(Kind.values, required=False)
    severity = Named(Severity, required=False)
    may_teach = _note()
    fix = serializers.ChoiceField(Fix.values, required=False, allow_blank=True)
    fix_note = _note()
    owner = serializers.UUIDField(required=False, allow_null=True, help_text="Its designer, or a cleared researcher.")


class NewFindingSerializer(FindingChangeSerializer):
    key = serializers.CharField(max_length=100, help_text="Any name of yours. The same key opens no second finding.")
    title = serializers.CharField(max_length=200, help_text="The designer reads all of this, so name no auditor.")
    kind = serializers.ChoiceField(Kind.values)
    cause = serializers.CharField(required=False, max_length=30, help_text="A suggestion's: it gathers its rollouts.")
    evidence = serializers.ListField(
        child=serializers.UUIDField(), default=list, max_length=1000, help_text="Rollouts that show the flaw."
    )


class FindingMoveSerializer(Input):
    state = serializers.ChoiceField([state for state in State.values if state != State.VERIFIED])
    note = _note(help_text="Needed to dismiss or reopen it.")


class SuggestionSerializer(serializers.Serializer[Any]):
    cause = serializers.CharField()
    title = serializers.CharField()
    kind = serializers.CharField()
    rollouts = serializers.SerializerMethodField()

    def get_rollouts(self, suggestion: Suggestion) -> int:
        return len(suggestion.rollouts)


class SuggestionsSerializer(serializers.Serializer[Any]):
    suggestions = SuggestionSerializer(many=True)


class Findings(APIView):
    @extend_schema(parameters=[FindingQuery], responses=page_of(FindingSerializer))
    def get(self, request: Request, slug: str) -> Response:
        """The environment's findings."""
        findings = _findings(request).filter(environment=environment_of(request, slug))
        return page(request, findings, FindingSerializer, query_in(request, FindingQuery))

    @extend_schema(request=NewFindingSerializer, responses={201: FindingHistorySerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Open a finding."""
        environment = environment_of(request, slug)
        given = _with_owner(body_in(request, NewFindingSerializer), environment)
        evidence = list(real_rollouts(environment).filter(public_id__in=given["evidence"]))
        if len(evidence) < len(set(given["evidence"])):
            raise serializers.ValidationError({"evidence": "Not all of these are rollouts of this environment."})
        given |= {"key": f"api:{given['key']}", "evidence": evidence}
        return _shown(actions.open_finding(actor=owner_of(request), environment=environment, **given), 201)


class SuggestedFindings(APIView):
    @extend_schema(responses=SuggestionsSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """Confirmed violations and reported flaws that no finding has gathered yet, by cause."""
        return Response(SuggestionsSerializer({"suggestions": suggestions_for(environment_of(request, slug))}).data)


class OneFinding(APIView):
    @extend_schema(responses=FindingHistorySerializer)
    def get(self, request: Request, public_id: UUID) -> Response:
        """One finding, with its history."""
        return _shown(get_object_or_404(_findings(request), public_id=public_id))

    @extend_schema(request=FindingChangeSerializer, responses=FindingHistorySerializer)
    def patch(self, request: Request, public_id: UUID) -> Response:
        """Change the fields that you send."""
        finding = get_object_or_404(_findings(request), public_id=public_id)
        changes = _with_owner(body_in(request, FindingChangeSerializer), finding.environment)
        actions.revise(actor=owner_of(request), finding=finding, **changes)
        return _shown(finding)


class FindingMove(APIView):
    @extend_schema(request=FindingMoveSerializer, responses=FindingHistorySerializer)
    def post(self, request: Request, public_id: UUID) -> Response:
        """Change its state, or add a note to the present one. Only evidence verifies a finding."""
        finding = get_object_or_404(_findings(request), public_id=public_id)
        actions.move(actor=owner_of(request), finding=finding, **body_in(request, FindingMoveSerializer))
        return _shown(finding)


def _findings(request: Request) -> QuerySet[Finding]:
    findings = findings_for(owner_of(request)).filter(environment__in=researchers_environments(request))
    return findings.select_related("environment", "owner")


def _with_owner(given: dict[str, Any], environment: Environment) -> dict[str, Any]:
    if not given.get("owner"):
        return given
    if owner := possible_owners(environment).filter(public_id=given["owner"]).first():
        return given | {"owner": owner}
    raise serializers.ValidationError({"owner": "Choose this environment's designer, or a cleared researcher."})


def _shown(finding: Finding, status: int = 200) -> Response:
    fresh = Finding.objects.prefetch_related(Prefetch("entries", Entry.objects.order_by("pk"), "history"))
    return Response(FindingHistorySerializer(fresh.get(pk=finding.pk)).data, status=status)
