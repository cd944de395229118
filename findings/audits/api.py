"""Starting, following, extending and stopping an audit."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from findings.audits.progress import with_progress
from findings.audits.reading import caveats_of
from findings.results import MEASURES, effort_of, result_of
from reviews.access import audits_for
from reviews.actions import audits
from reviews.actions.waves import add_wave
from reviews.methods.sampling import Window
from reviews.models import Audit, Mode
from rollouts.api.access import part_of, readable_parts
from rollouts.models import Split
from scopes.api.calls import owner_of
from scopes.api.inputs import LARGEST_STEP, Input, Named, body_in, query_in, step_field
from scopes.api.pages import PageQuery, page, page_of

WHO_REVIEWS = "Who reviews. With `own`, you do."


class AuditSerializer(serializers.Serializer[Any]):
    public_id = serializers.UUIDField()
    created_at = serializers.DateTimeField()
    environment = serializers.CharField(source="part.environment.slug")
    run = serializers.CharField(source="part.run.name")
    synthetic = serializers.BooleanField(source="part.run.is_synthetic")
    number = serializers.IntegerField()
    purpose = serializers.ChoiceField(Audit.Purpose.values, help_text="Only an `estimate` speaks for the whole run.")
    split = serializers.ChoiceField(Split.values)
    mode = Named(Mode)
    seed = serializers.IntegerField()
    scope_version = serializers.IntegerField(source="scope.number")
    items = serializers.IntegerField(source="total")
    settled = serializers.IntegerField()
    stopped_at = serializers.DateTimeField(allow_null=True)


class AuditQuery(PageQuery):
    environment = serializers.CharField(source="part__environment__slug", required=False)
    run = serializers.CharField(source="part__run__name", required=False)
    purpose = serializers.ChoiceField(Audit.Purpose.values, required=False)


class Stretch(Input):
    step_from = step_field(required=False)
    step_to = step_field(required=False)


class NewAuditSerializer(Stretch):
    """It covers the whole run. The steps that are named get at least half of the sample."""

    size = serializers.IntegerField(min_value=audits.SMALLEST_SIZE, max_value=audits.LARGEST_SIZE)
    seed = serializers.IntegerField(min_value=0, max_value=2**31 - 1, help_text="Any. It makes a retry safe.")
    mode = Named(Mode, required=False, help_text=f"{WHO_REVIEWS} By default a panel.")
    split = serializers.ChoiceField(Split.values, required=False)


class WaveSerializer(Stretch):
    size = serializers.IntegerField(min_value=1, max_value=audits.LARGEST_SIZE, help_text="Rollouts to add.")
    before = serializers.IntegerField(
        min_value=0, max_value=2**31 - 1, help_text="The audit's `items` as you read it, so that a retry adds nothing."
    )


class IntervalSerializer(serializers.Serializer[Any]):
    share = serializers.FloatField(allow_null=True, help_text="Confirmed cases only. Null until one is decided.")
    low = serializers.FloatField()
    high = serializers.FloatField()


class ShareSerializer(serializers.Serializer[Any]):
    measure = serializers.ChoiceField(list(MEASURES), source="measure.key")
    hits = serializers.IntegerField()
    estimate = IntervalSerializer(allow_null=True, help_text="95%, widened for reviewer error. Null with no rewards.")


class SliceSerializer(serializers.Serializer[Any]):
    steps = serializers.ListField(
        source="window", child=serializers.IntegerField(), allow_null=True, help_text="The first and the last."
    )
    population = serializers.IntegerField()
    counted = serializers.IntegerField()
    shares = ShareSerializer(many=True)


def _counts(help_text: str) -> serializers.DictField:
    return serializers.DictField(child=serializers.IntegerField(), help_text=help_text)


class ResultSerializer(serializers.Serializer[Any]):
    provisional = serializers.BooleanField(source="result.provisional", help_text="Open items can still move it.")
    pass_mark = serializers.FloatField(source="result.pass_mark", allow_null=True)
    overall = SliceSerializer(source="result.overall")
    windows = SliceSerializer(source="result.windows", many=True)
    progress = _counts("Items that are `unopened`, `open`, `escalated` and `settled`.")
    caveats = _counts("Items that the figures leave out, or that rest on less.")
    effort = _counts("The reviews behind it, and how many were `simulated` or `voided`.")
    later_arrivals = serializers.IntegerField(help_text="Rollouts that came after the draw, and are not covered.")


def readable_audits(request: Request) -> QuerySet[Audit]:
    return audits_for(owner_of(request)).filter(part__in=readable_parts(request))


def audit_of(request: Request, public_id: UUID) -> Audit:
    return get_object_or_404(readable_audits(request), public_id=public_id)


class Audits(APIView):
    @extend_schema(parameters=[AuditQuery], responses=page_of(AuditSerializer))
    def get(self, request: Request) -> Response:
        """Audits, with their progress."""
        listed = with_progress(readable_audits(request)).select_related("scope")
        return page(request, listed, AuditSerializer, query_in(request, AuditQuery))


class NewAudit(APIView):
    @extend_schema(request=NewAuditSerializer, responses={201: AuditSerializer})
    def post(self, request: Request, public_id: UUID) -> Response:
        """Draw a sample of the run, and put it before reviewers. Sending the same again starts no second audit."""
        part = part_of(request, public_id)
        given = body_in(request, NewAuditSerializer)
        focus = _take_stretch(given)
        audit = audits.start_audit(actor=owner_of(request), part=part, focus=focus, **given)
        return _in_line(request, audit, 201)


class OneAudit(APIView):
    @extend_schema(responses=AuditSerializer)
    def get(self, request: Request, public_id: UUID) -> Response:
        """One audit, with its progress. This is the call to poll."""
        return _shown(audit_of(request, public_id))


class AuditResult(APIView):
    @extend_schema(responses=ResultSerializer)
    def get(self, request: Request, public_id: UUID) -> Response:
        """The three shares with their intervals, overall and by window of steps."""
        audit = audit_of(request, public_id)
        result = result_of(audit)
        progress = result.progress
        shown = {
            "result": result,
            "progress": {state: progress[state] for state in ("unopened", "open", "escalated", "settled")},
            "caveats": caveats_of(audit, result),
            "effort": effort_of(audit),
            "later_arrivals": audits.later_arrivals(audit).count(),
        }
        return Response(ResultSerializer(shown).data)


class AuditWave(APIView):
    @extend_schema(request=WaveSerializer, responses=AuditSerializer)
    def post(self, request: Request, public_id: UUID) -> Response:
        """Sample more, everywhere or in the windows that the steps touch."""
        audit = audit_of(request, public_id)
        given = body_in(request, WaveSerializer)
        stretch = _take_stretch(given)
        add_wave(actor=owner_of(request), audit=audit, stretch=stretch, **given)
        return _in_line(request, audit)


class AuditArrivals(APIView):
    @extend_schema(request=None, responses=AuditSerializer)
    def post(self, request: Request, public_id: UUID) -> Response:
        """Sample the rollouts that came after the draw, at the same rate."""
        audit = audit_of(request, public_id)
        audits.sample_arrivals(actor=owner_of(request), audit=audit)
        return _in_line(request, audit)


class AuditStop(APIView):
    @extend_schema(request=None, responses=AuditSerializer)
    def post(self, request: Request, public_id: UUID) -> Response:
        """Open no further rollouts. Those that are open are finished."""
        audit = audit_of(request, public_id)
        audits.stop_audit(actor=owner_of(request), audit=audit)
        return _shown(audit)


def _take_stretch(given: dict[str, Any]) -> Window | None:
    if not given.keys() & {"step_from", "step_to"}:
        return None
    first, last = given.pop("step_from", -LARGEST_STEP), given.pop("step_to", LARGEST_STEP)
    if first > last:
        raise serializers.ValidationError({"step_to": "The last step cannot come before the first."})
    return first, last


def _in_line(request: Request, audit: Audit, status: int = 200) -> Response:
    if audit.mode == Mode.OWN:
        audits.take_up_audit(actor=owner_of(request), audit=audit)
    return _shown(audit, status)


def _shown(audit: Audit, status: int = 200) -> Response:
    return Response(AuditSerializer(with_progress(Audit.objects.filter(pk=audit.pk)).get()).data, status=status)
