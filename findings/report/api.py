"""An audit's report: as it stands, as it would be signed, and as it was signed."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from findings.audits.api import audit_of, readable_audits
from findings.report import access, actions
from findings.report.files import CONTENT_TYPES, file_name
from findings.report.models import Draft, Stance
from scopes.api.calls import FileView, owner_of
from scopes.api.inputs import Input, body_in, query_in
from scopes.api.pages import PageQuery, page, page_of

gives_a_file = extend_schema(
    parameters=[OpenApiParameter("kind", location=OpenApiParameter.PATH, enum=list(CONTENT_TYPES))],
    responses={
        (200, media_type): OpenApiTypes.OBJECT if kind == "json" else OpenApiTypes.STR
        for kind, media_type in CONTENT_TYPES.items()
    },
)


class DraftSerializer(serializers.Serializer[Any]):
    public_id = serializers.UUIDField()
    audit = serializers.UUIDField(source="audit.public_id")
    number = serializers.IntegerField()
    signer = serializers.CharField()
    third_party = serializers.BooleanField(source="by_lead")
    stance = serializers.ChoiceField(Stance.values)
    statement = serializers.CharField()
    headline = serializers.CharField()
    marks = serializers.ListField(child=serializers.CharField(), help_text="Provisional, simulated and so on.")
    digest = serializers.CharField(help_text="SHA-256 of the HTML file.")


class SignedReportSerializer(serializers.Serializer[Any]):
    public_id = serializers.UUIDField()
    created_at = serializers.DateTimeField()
    superseded = serializers.BooleanField(source="is_superseded")
    draft = DraftSerializer()


class ReportQuery(PageQuery):
    environment = serializers.CharField(source="draft__audit__part__environment__slug", required=False)
    audit = serializers.UUIDField(source="draft__audit__public_id", required=False)


class NewDraftSerializer(Input):
    stance = serializers.ChoiceField(Stance.values)
    statement = serializers.CharField(default="", allow_blank=True, max_length=20_000, help_text="A dissent needs it.")


class UnsignedFile(FileView):
    @gives_a_file
    def get(self, request: Request, public_id: UUID, kind: str) -> HttpResponse:
        """The report from the cases as they stand, unsigned."""
        audit = audit_of(request, public_id)
        content = actions.fetch_unsigned(actor=owner_of(request), audit=audit, kind=kind)
        return _download(content, kind, file_name(audit, None, kind))


class SignatureRequest(APIView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, public_id: UUID) -> Response:
        """Ask the lead auditor to sign the report."""
        actions.ask_for_signature(actor=owner_of(request), audit=audit_of(request, public_id))
        return Response(status=204)


class NewDraft(APIView):
    @extend_schema(request=NewDraftSerializer, responses={201: DraftSerializer})
    def post(self, request: Request, public_id: UUID) -> Response:
        """Prepare the report for your own signature. Where there is a lead auditor, it is theirs to sign."""
        audit = audit_of(request, public_id)
        draft = actions.prepare(actor=owner_of(request), audit=audit, **body_in(request, NewDraftSerializer))
        return Response(DraftSerializer(draft).data, status=201)


class DraftFile(FileView):
    @gives_a_file
    def get(self, request: Request, public_id: UUID, kind: str) -> HttpResponse:
        """The very bytes that you would sign."""
        draft = _draft_of(request, public_id)
        content = actions.fetch_prepared(actor=owner_of(request), draft=draft, kind=kind)
        return _download(content, kind, file_name(draft.audit, None, kind))


class DraftSignature(APIView):
    @extend_schema(request=None, responses=SignedReportSerializer)
    def post(self, request: Request, public_id: UUID) -> Response:
        """Sign your draft."""
        report = actions.sign(actor=owner_of(request), draft=_draft_of(request, public_id))
        return Response(SignedReportSerializer(_reports(request).get(pk=report.pk)).data)


class SignedReports(APIView):
    @extend_schema(parameters=[ReportQuery], responses=page_of(SignedReportSerializer))
    def get(self, request: Request) -> Response:
        """Signed reports."""
        return page(request, _reports(request), SignedReportSerializer, query_in(request, ReportQuery))


class SignedFile(FileView):
    @gives_a_file
    def get(self, request: Request, public_id: UUID, kind: str) -> HttpResponse:
        """One of a signed report's files."""
        report = get_object_or_404(_reports(request), public_id=public_id)
        content = actions.fetch_signed(actor=owner_of(request), report=report, kind=kind)
        return _download(content, kind, file_name(report.draft.audit, report.draft.number, kind))


def _reports(request: Request) -> Any:
    return access.reports_for(owner_of(request)).filter(draft__audit__in=readable_audits(request))


def _draft_of(request: Request, public_id: UUID) -> Draft:
    drafts = access.drafts_for(owner_of(request)).filter(audit__in=readable_audits(request))
    return get_object_or_404(drafts, public_id=public_id)


def _download(content: bytes, kind: str, name: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(content, content_type=f"{CONTENT_TYPES[kind]}; charset=utf-8", headers=headers)
