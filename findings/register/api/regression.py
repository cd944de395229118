from typing import Any
from uuid import UUID

import knox.auth
from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.models import User
from findings.register import actions, regression, scores
from findings.register.access import findings_for
from findings.register.downloads import known_ids, set_response
from findings.register.models import Finding, SetKey, State
from rollouts.api.batches import TrainerJSONParser
from scopes.api.authentication import TokenAuthentication
from scopes.api.calls import FileView, owner_of, researchers_environments
from scopes.api.throttles import count_key


class KeyAuthentication(knox.auth.TokenAuthentication):
    def authenticate(self, request: Request) -> tuple[User, SetKey] | None:
        """Whatever is not a finding's key is left for the tokens' class to accept or refuse."""
        try:
            found = super().authenticate(request)
        except (exceptions.AuthenticationFailed, ValueError):
            return None
        key = SetKey.objects.filter(secret=found[1]).first() if found else None
        if key is None:
            return None
        count_key(request, key.pk)
        return found[0], key


class KeyScheme(OpenApiAuthenticationExtension):
    target_class = KeyAuthentication
    name = "finding_key"
    priority = 1

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class NewScoreSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField(help_text="As in the regression set.")
    score = serializers.FloatField(allow_null=True)


class NewScoresSerializer(serializers.Serializer[Any]):
    scores = NewScoreSerializer(many=True)


class CheckedScoreSerializer(NewScoreSerializer):
    result = serializers.ChoiceField(regression.Result.values)


class CheckSerializer(serializers.Serializer[Any]):
    verified = serializers.BooleanField(help_text="Whether these scores verify the finding.")
    finding_state = serializers.ChoiceField(State.values)
    obstacles = serializers.ListField(child=serializers.CharField())
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="By result.")
    rollouts = CheckedScoreSerializer(many=True)


class FindingView(APIView):
    authentication_classes = [KeyAuthentication, TokenAuthentication]
    parser_classes = [TrainerJSONParser]

    def caller_and_finding(self, public_id: UUID) -> tuple[User, Finding]:
        if isinstance(key := self.request.auth, SetKey):
            user = key.secret.user
            findings = findings_for(user).filter(pk=key.finding_id)
        else:
            user = owner_of(self.request)
            findings = findings_for(user).filter(environment__in=researchers_environments(self.request))
        return user, get_object_or_404(findings, public_id=public_id)


class RegressionSet(FindingView, FileView):
    @extend_schema(responses={(200, "application/x-ndjson"): OpenApiTypes.STR})
    def get(self, request: Request, public_id: UUID) -> StreamingHttpResponse:
        """The rollouts to score with the repaired grader, one a line."""
        return set_response(*self.caller_and_finding(public_id))


class RegressionScores(FindingView):
    @extend_schema(request=NewScoresSerializer, responses=CheckSerializer)
    def post(self, request: Request, public_id: UUID) -> Response:
        """What the repaired grader gave to the whole set. Safe to repeat."""
        user, finding = self.caller_and_finding(public_id)
        try:
            given = scores.read_document(request.data, known_ids(finding))
        except scores.BadScoresError as error:
            return Response({"detail": "Nothing was stored.", "problems": error.problems}, status=400)
        check = actions.send_scores(actor=user, finding=finding, scores=given)
        finding.refresh_from_db()
        answer = {
            "verified": not check.obstacles,
            "finding_state": finding.state,
            "obstacles": check.obstacles,
            "counts": {result.value: count for result, count in regression.counts_of(check).items()},
            "rollouts": [{"id": id, **row} for id, row in check.rows.items()],
        }
        return Response(answer)
