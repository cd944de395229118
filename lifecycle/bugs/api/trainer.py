from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from lifecycle.bugs.access import reports_for_token
from lifecycle.bugs.actions.outcomes import apply_defaults
from lifecycle.bugs.briefing import briefing, where_to_train
from lifecycle.bugs.models import BugReport, Status
from rollouts.api.batches import TrainerJSONParser, accept_one
from scopes.api.calls import UNCACHED, covered_environment, owner_of, token_of
from scopes.api.inputs import Input, body_in, query_in, step_field
from scopes.api.pages import PageQuery, next_address, page_of
from scopes.models import Environment


class WhereToTrainSerializer(serializers.Serializer[Any]):
    frozen = serializers.BooleanField(help_text="As of now. It stays true until the environment is cleared again.")
    backup = serializers.CharField(allow_null=True, help_text="While frozen: a cleared one that this token covers.")


class BugOutcomeSerializer(WhereToTrainSerializer):
    id = serializers.UUIDField()
    environment = serializers.CharField()
    run = serializers.CharField()
    rollout = serializers.CharField(help_text="The id that it was sent with.")
    split = serializers.CharField()
    step = serializers.IntegerField(allow_null=True)
    status = serializers.ChoiceField(Status.values, help_text="Anything but pending is final.")
    by_default = serializers.BooleanField(help_text="Nobody judged it before the deadline.")
    deadline = serializers.DateTimeField()
    original_reward = serializers.FloatField(allow_null=True)
    reward = serializers.FloatField(allow_null=True, help_text="To use in place of the original.")
    credit = serializers.ChoiceField(["rollout", "report"], allow_null=True, help_text="Which tokens get the reward.")


class BugFilingSerializer(Input):
    environment = serializers.CharField(help_text="Its short name.")
    run = serializers.CharField(max_length=200)
    rollout = serializers.DictField(help_text="A native rollout with an `id`, and the score that it saw as `reward`.")


class BugReceiptSerializer(serializers.Serializer[Any]):
    report = BugOutcomeSerializer(allow_null=True, help_text="Null if the policy's own turns hold no report.")


class BugQuerySerializer(Input):
    environment = serializers.CharField()
    run = serializers.CharField(required=False, max_length=200)


class BugFilterSerializer(BugQuerySerializer, PageQuery):
    rollout = serializers.CharField(required=False, trim_whitespace=False)
    step = step_field(required=False)
    cursor = serializers.UUIDField(required=False, help_text="The `id` of the last one that you have.")


class BugRecordSerializer(serializers.Serializer[Any]):
    days = serializers.IntegerField()
    filed = serializers.IntegerField()
    upheld = serializers.IntegerField(help_text="By people, not by default.")


class BugBriefingSerializer(WhereToTrainSerializer):
    marker = serializers.CharField()
    note = serializers.CharField(help_text="For the start of the prompt. Empty until a reported bug is fixed.")
    patched = serializers.IntegerField()
    record = BugRecordSerializer()


class BugReports(APIView):
    parser_classes = [TrainerJSONParser]

    @extend_schema(parameters=[BugFilterSerializer], responses=page_of(BugOutcomeSerializer))
    def get(self, request: Request) -> Response:
        """Outcomes, oldest first, however their rollouts arrived."""
        query = query_in(request, BugFilterSerializer)
        environment = covered_environment(request, query["environment"])
        reports = environment.bug_reports.all()
        if "cursor" in query:
            reports = reports.filter(pk__gt=get_object_or_404(reports, public_id=query["cursor"]).pk)
        lookups = {"run": "rollout__part__run__name", "rollout": "rollout__source_id", "step": "rollout__step"}
        reports = reports.filter(**{lookup: query[name] for name, lookup in lookups.items() if name in query})
        results = _outcomes(request, environment, reports, query["limit"])
        following = next_address(request, results[-1]["id"] if len(results) == query["limit"] else None)
        return Response({"results": results, "next": following}, headers=UNCACHED)

    @extend_schema(request=BugFilingSerializer, responses=BugReceiptSerializer)
    def post(self, request: Request) -> Response:
        """Store one rollout, and file the report in it. Sending it again files nothing more."""
        sent = body_in(request, BugFilingSerializer)
        environment = covered_environment(request, sent["environment"])
        rollout = accept_one(
            actor=owner_of(request), environment=environment, run_name=sent["run"], row=sent["rollout"]
        )
        outcomes = _outcomes(request, environment, BugReport.objects.filter(rollout=rollout))
        return Response({"report": next(iter(outcomes), None)}, headers=UNCACHED)


class OneBugReport(APIView):
    @extend_schema(responses=BugOutcomeSerializer)
    def get(self, request: Request, public_id: UUID) -> Response:
        """One report's outcome: pending until people decide or its deadline passes."""
        reports = reports_for_token(token_of(request)).filter(public_id=public_id)
        environment = get_object_or_404(reports).environment
        return Response(_outcomes(request, environment, reports)[0], headers=UNCACHED)


class Briefing(APIView):
    @extend_schema(parameters=[BugQuerySerializer], responses=BugBriefingSerializer)
    def get(self, request: Request) -> Response:
        """The note that says a reported bug was patched, the run's recent record, and where to train meanwhile."""
        query = query_in(request, BugQuerySerializer)
        environment = covered_environment(request, query["environment"])
        run = query.get("run", "")
        answer = briefing(environment, run) | where_to_train(environment, token_of(request), run)
        return Response(answer, headers=UNCACHED)


def _outcomes(
    request: Request, environment: Environment, reports: QuerySet[BugReport], limit: int = 1
) -> list[dict[str, Any]]:
    apply_defaults(reports)
    found = list(reports.select_related("rollout__part__run").defer("text").order_by("pk")[:limit])
    place = where_to_train(environment, token_of(request))
    return [{"environment": environment.slug, **_outcome(report), **place} for report in found]


def _outcome(report: BugReport) -> dict[str, Any]:
    credit = "rollout" if report.is_deliberate else "report"
    return {
        "id": str(report.public_id),
        "run": report.rollout.part.run.name,
        "rollout": report.rollout.source_id,
        "split": report.rollout.split,
        "step": report.rollout.step,
        "status": report.status,
        "by_default": report.by_default,
        "deadline": report.deadline,
        "original_reward": report.original_reward,
        "reward": report.reward,
        "credit": None if report.status == Status.PENDING else credit,
    }
