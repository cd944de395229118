from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import require
from findings.gates import answers
from findings.methods.gates import ANSWERS
from scopes.access import environments_for_token
from scopes.api.calls import UNCACHED, token_of
from scopes.api.inputs import LARGEST_STEP, Input, body_in, query_in
from scopes.models import Environment


def _slugs() -> serializers.ListField:
    return serializers.ListField(
        child=serializers.CharField(), min_length=1, max_length=100, help_text="Short names of the run's environments."
    )


class ScheduleQuerySerializer(Input):
    run = serializers.CharField(max_length=200, help_text="It need not exist yet.")
    environment = _slugs()


class ScheduleSerializer(serializers.Serializer[Any]):
    every = serializers.ListField(child=serializers.IntegerField(), help_text="Their multiples are the boundaries.")


class GateQuestionSerializer(Input):
    run = serializers.CharField(max_length=200)
    environments = _slugs()
    step = serializers.IntegerField(min_value=0, max_value=LARGEST_STEP, help_text="Finished, with its rollouts sent.")


class GateAnswerSerializer(serializers.Serializer[Any]):
    answer = serializers.ChoiceField(ANSWERS)


class GateSchedule(APIView):
    @extend_schema(parameters=[ScheduleQuerySerializer], responses=ScheduleSerializer)
    def get(self, request: Request) -> Response:
        """The steps at which a trainer must ask."""
        query = query_in(request, ScheduleQuerySerializer)
        environments = _covered(request, query["environment"])
        every = answers.schedule(run_name=query["run"], environments=environments)
        return Response({"every": every}, headers=UNCACHED)


class GateQuestion(APIView):
    @extend_schema(request=GateQuestionSerializer, responses=GateAnswerSerializer)
    def post(self, request: Request) -> Response:
        """May the run go on after this step? Safe to repeat. The strictest of all its environments' answers wins."""
        asked = body_in(request, GateQuestionSerializer)
        answer = answers.answer(
            actor=token_of(request).owner,
            run_name=asked["run"],
            environments=_covered(request, asked["environments"]),
            step=asked["step"],
        )
        return Response({"answer": answer}, headers=UNCACHED)


def _covered(request: Request, slugs: list[str]) -> list[Environment]:
    environments = list(environments_for_token(token_of(request)).filter(slug__in=slugs))
    require(len(environments) == len(set(slugs)))
    return environments
