"""An environment's file. The same shape, in JSON or YAML, is the API's."""

from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from rest_framework import serializers

from accounts.languages import LANGUAGES
from lifecycle.exchange import yamltext
from lifecycle.exchange.strict import Choice, Figure, Items, Number, Strict, Text, checked, place
from lifecycle.portfolio.actions.tags import tag_name
from scopes.drafts import ClauseDraft
from scopes.models import ClauseKind

FORMAT = 1
MOST_CLAUSES = 200
BASE = "The version that this was exported from or written against. Needed once there is more than one."


class EnvironmentSettingsSerializer(Strict):
    version = Number(required=False, help_text=BASE)
    name = Text(required=False, max_length=200)
    tier = Text(required=False, max_length=60, help_text="Its name. For a new environment: yours, by default.")
    domain = Text(required=False, allow_blank=True, max_length=80, help_text="Its name. Added if it is new.")
    language = Choice(list(LANGUAGES), required=False, allow_blank=True, help_text="Empty: any.")
    pass_mark = Figure(required=False, help_text="Null: the middle of the rewards seen.")
    better = Choice(["higher", "lower"], required=False, help_text="Which way a reward is better.")


class DesignSerializer(Strict):
    version = Number(required=False, help_text=BASE)
    prompt = Text(required=False, allow_blank=True, trim_whitespace=False)
    sandbox = Text(required=False, allow_blank=True, trim_whitespace=False)
    grader = Text(required=False, allow_blank=True, trim_whitespace=False)


class ScopeClauseSerializer(Strict):
    key = Text(required=False, allow_blank=True, max_length=12, help_text="Leave it out for a new clause.")
    kind = Choice(ClauseKind.values)
    text = Text()


def _check_tag(name: str) -> None:
    tag_name(name)


class TaggedClauseSerializer(ScopeClauseSerializer):
    tags = Items(child=Text(validators=[_check_tag]), required=False, max_length=50)


class ScopeWordsSerializer(Strict):
    version = Number(required=False, help_text=BASE)
    purpose = Text()
    clauses = Items(child=ScopeClauseSerializer(), max_length=MOST_CLAUSES)

    def validate_clauses(self, clauses: list[dict[str, Any]]) -> list[dict[str, Any]]:
        keys = [clause.get("key") for clause in clauses]
        for position, key in enumerate(keys):
            if key and key in keys[:position]:
                twice = "Another clause has this key. Leave the key out of a new clause."
                errors: dict[Any, Any] = {position: {"key": [twice]}}
                raise serializers.ValidationError(errors)
        return clauses


class TaggedScopeSerializer(ScopeWordsSerializer):
    tags_checksum = Text(required=False, max_length=20, help_text="As exported: it shows if tags have changed since.")
    clauses = Items(child=TaggedClauseSerializer(), max_length=MOST_CLAUSES)


class EnvironmentFileSerializer(Strict):
    """A section, a setting or a part of the design that is left out stays as it is."""

    format = Number(max_value=FORMAT, error_messages={"max_value": f"This site reads format {FORMAT} only."})
    environment = Text(
        validators=[RegexValidator(r"^[-a-zA-Z0-9_]+$", "A short name has only letters, digits, - and _.")],
        max_length=100,
        help_text="Its short name, which never changes.",
    )
    note = Text(required=False, allow_blank=True, help_text="Why the scope changes. Never exported.")
    settings = EnvironmentSettingsSerializer(required=False)
    design = DesignSerializer(required=False)
    scope = TaggedScopeSerializer(required=False)


def read_file(text: str) -> yamltext.Parsed:
    try:
        return checked(EnvironmentFileSerializer, yamltext.read(text))
    except yamltext.UnreadableError as error:
        raise ValidationError(str(error)) from None


def text_of(raw: bytes) -> str:
    try:
        return yamltext.decode(raw)
    except yamltext.UnreadableError as error:
        raise ValidationError(str(error)) from None


def drafts_of(scope: dict[str, Any]) -> list[ClauseDraft]:
    return [ClauseDraft(one["kind"], one["text"], one.get("key", "")) for one in scope["clauses"]]


def refusal(document: yamltext.Parsed, path: yamltext.Path, cause: str) -> ValidationError:
    return ValidationError(place(document, path) + cause)
