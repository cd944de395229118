"""Who could work on an environment, and who does."""

from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.shortcuts import get_object_or_404
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.models import User
from scopes import actions
from scopes.access import standing_grants
from scopes.api.calls import environment_of, owner_of, researchers_environments, token_of
from scopes.api.inputs import Input, body_in, query_in
from scopes.api.pages import PageQuery, page, page_of
from scopes.eligibility import Eligibility
from scopes.exposure.holdings import Exposure
from scopes.models import Environment, Grant, Role

SEES_TOO_MUCH = "With this, they or their organisation would have seen much of the portfolio."


class PersonSerializer(serializers.Serializer[Any]):
    public_id = serializers.UUIDField()
    name = serializers.CharField()
    email = serializers.CharField()
    organisation = serializers.CharField(allow_null=True)
    simulated = serializers.BooleanField(source="is_simulated")


class CandidateSerializer(PersonSerializer):
    obstacles = serializers.SerializerMethodField(help_text="Why they cannot hold the role. Empty if they can.")
    waits = serializers.SerializerMethodField(help_text="What would keep work from them.")

    def get_obstacles(self, person: User) -> list[str]:
        return list(self.context["eligibility"].obstacles(person, self.context["role"]))

    def get_waits(self, person: User) -> list[str]:
        return list(self.context["eligibility"].waits(person, self.context["role"]))


class CandidateQuery(PageQuery):
    role = serializers.ChoiceField(Role.values, default=Role.AUDITOR.value)
    eligible = serializers.BooleanField(default=True, help_text="False lists those who cannot hold the role.")


class GrantSerializer(serializers.Serializer[Any]):
    public_id = serializers.UUIDField()
    person = PersonSerializer(source="user")
    role = serializers.ChoiceField(Role.values)
    expires_at = serializers.DateTimeField()
    revoked_at = serializers.DateTimeField(allow_null=True)


class GrantQuery(PageQuery):
    role = serializers.ChoiceField(Role.values, required=False)
    person = serializers.UUIDField(source="user__public_id", required=False)


class GrantEndSerializer(Input):
    expires_at = serializers.DateTimeField()
    despite_warnings = serializers.BooleanField(
        default=False, help_text="A possible conflict, or wide exposure, is a refusal until you send this."
    )


class NewGrantSerializer(GrantEndSerializer):
    person = serializers.UUIDField()
    role = serializers.ChoiceField(Role.values)


class Candidates(APIView):
    @extend_schema(parameters=[CandidateQuery], responses=page_of(CandidateSerializer))
    def get(self, request: Request, slug: str) -> Response:
        """The people who could hold a role here."""
        eligibility = Eligibility(environment_of(request, slug))
        query = query_in(request, CandidateQuery)
        role, wanted = query.pop("role"), query.pop("eligible")
        people = User.objects.filter(is_active=True, is_researcher=False).select_related("tier", "organisation")
        query["pk__in"] = [one.pk for one in people if wanted != bool(eligibility.obstacles(one, role))]
        return page(request, people, CandidateSerializer, query, eligibility=eligibility, role=role)


class Grants(APIView):
    @extend_schema(parameters=[GrantQuery], responses=page_of(GrantSerializer))
    def get(self, request: Request, slug: str) -> Response:
        """The grants, also those that have ended."""
        grants = environment_of(request, slug).grants.select_related("user__organisation")
        return page(request, grants, GrantSerializer, query_in(request, GrantQuery))

    @extend_schema(request=NewGrantSerializer, responses={201: GrantSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Give someone a role until a time. Sending the same again gives no second grant."""
        environment = environment_of(request, slug)
        given = body_in(request, NewGrantSerializer)
        person = get_object_or_404(User, public_id=given["person"])
        terms = {"user": person, "environment": environment, "role": given["role"], "expires_at": given["expires_at"]}
        grant = standing_grants().filter(**terms).first()
        if grant is None:
            if not given["despite_warnings"]:
                _warn(request, environment, person, given["role"])
            grant = actions.grant(actor=owner_of(request), **terms)
        return Response(GrantSerializer(grant).data, status=201)


class GrantExtension(APIView):
    @extend_schema(request=GrantEndSerializer, responses=GrantSerializer)
    def post(self, request: Request, public_id: UUID) -> Response:
        """Move its end."""
        grant = _grant_of(request, public_id)
        given = body_in(request, GrantEndSerializer)
        if grant.expires_at <= timezone.now() and not grant.revoked_at and not given["despite_warnings"]:
            _warn(request, grant.environment, grant.user, grant.role)
        actions.extend(actor=owner_of(request), grant=grant, expires_at=given["expires_at"])
        return Response(GrantSerializer(grant).data)


class GrantRevocation(APIView):
    @extend_schema(request=None, responses=GrantSerializer)
    def post(self, request: Request, public_id: UUID) -> Response:
        """End it now."""
        grant = _grant_of(request, public_id)
        actions.revoke(actor=owner_of(request), grant=grant)
        return Response(GrantSerializer(grant).data)


def _grant_of(request: Request, public_id: UUID) -> Grant:
    return get_object_or_404(Grant, environment__in=researchers_environments(request), public_id=public_id)


def _warn(request: Request, environment: Environment, person: User, role: str) -> None:
    token, eligibility = token_of(request), Eligibility(environment)
    if eligibility.obstacles(person, role):
        return  # The action refuses, and says why.
    wide = Exposure(token.owner).warnings_on_granting(environment, person, person.organisation)
    if wide and not token.all_environments:
        wide = [SEES_TOO_MUCH]  # The page's words count environments beyond this token.
    if warnings := eligibility.doubts(person) + eligibility.unmatched(person, token.owner) + wide:
        raise ValidationError([*warnings, "To go ahead, send “despite_warnings”: true."])
