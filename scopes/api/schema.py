import re
from typing import Any

from drf_spectacular.openapi import AutoSchema

REFUSALS = {
    "400": "The input is at fault, or the change is not allowed. Nothing was saved.",
    "401": "The token is missing, unknown, expired or revoked.",
    "404": "It does not exist, or this token may not see it.",
    "406": "The Accept header allows nothing that this call gives.",
    "429": "Too many calls. Wait for the seconds in the Retry-After header.",
}
REFUSALS_OF_WRITES = {
    "403": "This token only reads.",
    "413": "The body is too large.",
    "415": "The Content-Type header names nothing that this call takes.",
}


class Schema(AutoSchema):
    """Names each call after its view, and adds the refusals that all calls share."""

    def get_operation_id(self) -> str:
        return self.method.lower() + re.sub("([A-Z])", r"_\1", type(self.view).__name__).lower()

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        from scopes.api.errors import RefusalSerializer  # DRF's views, which that module needs, load this one.

        if operation := super().get_operation(*args, **kwargs):
            shape = {"schema": self.resolve_serializer(RefusalSerializer, "response").ref}
            content = dict.fromkeys(self.map_renderers("media_type"), shape)
            for status, text in (REFUSALS if self.method == "GET" else REFUSALS | REFUSALS_OF_WRITES).items():
                operation["responses"][status] = {"description": text, "content": content}
        return operation
