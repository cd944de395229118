"""A researcher's list of what models reported."""

from typing import Any

from django.db.models import Count
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from lifecycle.bugs.models import Bug
from scopes.api.calls import environment_of
from scopes.api.inputs import query_in
from scopes.api.pages import PageQuery, page, page_of


class BugSerializer(serializers.Serializer[Any]):
    public_id = serializers.UUIDField()
    created_at = serializers.DateTimeField()
    number = serializers.IntegerField()
    state = serializers.ChoiceField(Bug.State.values)
    claim = serializers.CharField(help_text="The model's own words, so not to be trusted.")
    version = serializers.IntegerField(source="version.number")
    reports = serializers.IntegerField(source="count", help_text="With its duplicates.")
    finding = serializers.UUIDField(source="finding.public_id", allow_null=True)


class BugListQuery(PageQuery):
    state = serializers.ChoiceField(Bug.State.values, required=False)


class Bugs(APIView):
    @extend_schema(parameters=[BugListQuery], responses=page_of(BugSerializer))
    def get(self, request: Request, slug: str) -> Response:
        """Models' claims against the grader, each with its duplicates counted."""
        bugs = environment_of(request, slug).bugs.select_related("version", "finding").annotate(count=Count("reports"))
        return page(request, bugs, BugSerializer, query_in(request, BugListQuery))
