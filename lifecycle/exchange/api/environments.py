from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions
from rest_framework.request import Request
from rest_framework.response import Response

from lifecycle.exchange.actions.imports import import_document
from lifecycle.exchange.api import serializers
from lifecycle.exchange.api.base import VIA, ExchangeView, body_of, listed
from lifecycle.exchange.document import DesignSerializer, EnvironmentFileSerializer
from lifecycle.exchange.exports import export_document, record_export
from lifecycle.exchange.yamltext import Parsed
from rollouts.api.serializers import EnvironmentSerializer
from scopes.access import environments_for_token
from scopes.api.calls import environment_of, owner_of, researchers_environments, token_of
from scopes.api.inputs import query_in
from scopes.api.pages import page_of
from scopes.models import Environment

REPORT = serializers.ImportReportSerializer
DRY_RUN = [serializers.DryRunSerializer]


def _import(request: Request, environment: Environment | None, document: Parsed) -> Response:
    dry_run = query_in(request, serializers.DryRunSerializer)["dry_run"]
    report = import_document(
        actor=owner_of(request), document=document, environment=environment, via=VIA, dry_run=dry_run
    )
    return Response(report.as_data(), status=201 if report.created and report.applied else 200)


def _import_section(request: Request, environment: Environment, section: str, body: Parsed) -> Response:
    data = {"environment": environment.slug, "note": body.data.get("note"), section: body.data}
    return _import(request, environment, Parsed(data, {(section, *path): line for path, line in body.lines.items()}))


def _exported(request: Request, environment: Environment, data: Any) -> Response:
    record_export(owner_of(request), environment, VIA)
    return Response(data)


class Environments(ExchangeView):
    @extend_schema(parameters=[serializers.ExchangePageQuery], responses=page_of(EnvironmentSerializer))
    def get(self, request: Request) -> Response:
        """The environments that this token covers."""
        return listed(request, environments_for_token(token_of(request)), EnvironmentSerializer)

    @extend_schema(parameters=DRY_RUN, request=EnvironmentFileSerializer, responses={200: REPORT, 201: REPORT})
    def post(self, request: Request) -> Response:
        """Create an environment from its file. This takes a researcher's token for all environments."""
        researchers_environments(request)
        if not token_of(request).all_environments:
            raise exceptions.ParseError("This token covers only the environments that it names, so it creates none.")
        return _import(request, None, body_of(request, EnvironmentFileSerializer))


class OneEnvironment(ExchangeView):
    @extend_schema(responses=EnvironmentFileSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """The environment's file: its settings, design and scope as they stand."""
        environment = environment_of(request, slug)
        return Response(export_document(actor=owner_of(request), environment=environment, via=VIA))

    @extend_schema(parameters=DRY_RUN, request=EnvironmentFileSerializer, responses=REPORT)
    def put(self, request: Request, slug: str) -> Response:
        """Import its file. Newer changes are kept, and a change to a scope in use becomes a proposal."""
        return _import(request, environment_of(request, slug), body_of(request, EnvironmentFileSerializer))


class Designs(ExchangeView):
    @extend_schema(parameters=[serializers.ExchangePageQuery], responses=page_of(serializers.VersionSerializer))
    def get(self, request: Request, slug: str) -> Response:
        """The versions of the prompt, sandbox and grader, newest first."""
        versions = environment_of(request, slug).versions.select_related("author")
        return listed(request, versions, serializers.VersionSerializer)

    @extend_schema(parameters=DRY_RUN, request=DesignSerializer, responses=REPORT)
    def post(self, request: Request, slug: str) -> Response:
        """Add a version, which needs clearing again. A part that is left out stays as it is."""
        return _import_section(request, environment_of(request, slug), "design", body_of(request, DesignSerializer))


class OneDesign(ExchangeView):
    @extend_schema(responses=serializers.DesignVersionSerializer)
    def get(self, request: Request, slug: str, number: int) -> Response:
        """One version of the prompt, sandbox and grader."""
        environment = environment_of(request, slug)
        version = get_object_or_404(environment.versions, number=number)
        return _exported(request, environment, serializers.DesignVersionSerializer(version).data)


class Scopes(ExchangeView):
    @extend_schema(parameters=[serializers.ExchangePageQuery], responses=page_of(serializers.VersionSerializer))
    def get(self, request: Request, slug: str) -> Response:
        """The versions of the learning scope, newest first."""
        versions = environment_of(request, slug).scopes.select_related("author")
        return listed(request, versions, serializers.VersionSerializer)

    @extend_schema(parameters=DRY_RUN, request=serializers.ScopeEditSerializer, responses=REPORT)
    def post(self, request: Request, slug: str) -> Response:
        """Write the scope as it should read. Where that needs approval, the answer names the proposal."""
        environment = environment_of(request, slug)
        return _import_section(request, environment, "scope", body_of(request, serializers.ScopeEditSerializer))


class OneScope(ExchangeView):
    @extend_schema(responses=serializers.ScopeVersionSerializer)
    def get(self, request: Request, slug: str, number: int) -> Response:
        """One version of the learning scope."""
        environment = environment_of(request, slug)
        scope = get_object_or_404(environment.scopes, number=number)
        return _exported(request, environment, serializers.ScopeVersionSerializer(scope).data)
