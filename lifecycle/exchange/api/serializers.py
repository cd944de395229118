from typing import Any

from rest_framework import serializers

from lifecycle.changes.models import Proposal
from lifecycle.exchange.document import ScopeClauseSerializer, ScopeWordsSerializer
from lifecycle.exchange.strict import Choice, Number, Strict, Text
from scopes.api.inputs import Input
from scopes.api.pages import PageQuery


class FormatQuery(Input):
    format = serializers.ChoiceField(["json", "yaml"], required=False)


class ExchangePageQuery(FormatQuery, PageQuery):
    pass


class DryRunSerializer(FormatQuery):
    dry_run = serializers.BooleanField(default=False, help_text="Report what would change, and save nothing.")


class DifferenceSerializer(serializers.Serializer[Any]):
    section = serializers.CharField(help_text="`settings`, `design`, `scope` or `tags`.")
    name = serializers.CharField()
    before = serializers.CharField(allow_blank=True)
    after = serializers.CharField(allow_blank=True)


class ImportReportSerializer(serializers.Serializer[Any]):
    environment = serializers.CharField()
    applied = serializers.BooleanField(help_text="False after a dry run.")
    created = serializers.BooleanField()
    changes = DifferenceSerializer(many=True)
    needs_approval = serializers.BooleanField(help_text="The scope's changes are proposed, and not yet in force.")
    proposal = serializers.UUIDField(allow_null=True)
    proposal_page = serializers.CharField(allow_null=True)
    notices = serializers.ListField(child=serializers.CharField())


class VersionSerializer(serializers.Serializer[Any]):
    public_id = serializers.UUIDField()
    version = serializers.IntegerField(source="number")
    created_at = serializers.DateTimeField()
    author = serializers.CharField(allow_null=True)


class DesignVersionSerializer(VersionSerializer):
    prompt = serializers.CharField(allow_blank=True)
    sandbox = serializers.CharField(allow_blank=True)
    grader = serializers.CharField(allow_blank=True)


class ScopeVersionSerializer(VersionSerializer):
    note = serializers.CharField(source="change_note", allow_blank=True)
    purpose = serializers.CharField()
    clauses = ScopeClauseSerializer(many=True)


class ScopeEditSerializer(ScopeWordsSerializer):
    note = Text(required=False, allow_blank=True, help_text="Why it changes.")


class ProposedScopeSerializer(ScopeWordsSerializer):
    version = Number(help_text="The version that this changes.")
    note = Text(help_text="Why it should change.")


class ProposalSummarySerializer(serializers.Serializer[Any]):
    public_id = serializers.UUIDField()
    state = serializers.CharField(help_text=", ".join(f"`{state}`" for state in Proposal.State.values))
    author = serializers.CharField()
    created_at = serializers.DateTimeField()
    closed_by = serializers.CharField(allow_null=True)
    single_person_mode = serializers.BooleanField(help_text="Its own author approved it.")
    result = serializers.IntegerField(source="result.number", allow_null=True, help_text="The version that it became.")


class ClauseChangeSerializer(serializers.Serializer[Any]):
    key = serializers.CharField(allow_blank=True, help_text="`Purpose`, a clause's key, or empty for a new clause.")
    kind = serializers.CharField(allow_blank=True)
    before = serializers.CharField(allow_blank=True)
    after = serializers.CharField(allow_blank=True)


class ClauseConflictSerializer(serializers.Serializer[Any]):
    key = serializers.CharField()
    current = serializers.CharField(source="current.after", allow_blank=True)
    proposed = serializers.CharField(source="proposed.after", allow_blank=True)


class ProposalRemarkSerializer(serializers.Serializer[Any]):
    author = serializers.CharField()
    created_at = serializers.DateTimeField()
    text = serializers.CharField()


class ProposalSerializer(serializers.Serializer[Any]):
    proposal = ProposalSummarySerializer()
    environment = serializers.CharField()
    scope = ProposedScopeSerializer(help_text="Its latest revision.")
    changes = ClauseChangeSerializer(many=True, help_text="While it is open: against the scope in force.")
    conflicts = ClauseConflictSerializer(many=True)
    seen = serializers.CharField(help_text="Send this back to approve exactly what you read.")
    remarks = ProposalRemarkSerializer(many=True)


class ApprovalSerializer(Strict):
    seen = Text(max_length=100, help_text="From the proposal, as you read it.")
    choices = serializers.DictField(
        child=Choice(["current", "proposed"]), required=False, help_text="Which wording to keep, by conflict's key."
    )


class ProposalCommentSerializer(Strict):
    text = Text()


class ProposalWithdrawalSerializer(Strict):
    text = Text(required=False, allow_blank=True)
