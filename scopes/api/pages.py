"""Every list is `{"next": ..., "results": [...]}`, and takes `cursor` and `limit`."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from scopes.api.inputs import Input

LARGEST_PAGE = 1000


class PageQuery(Input):
    """A list's filters are the further fields of a subclass. The `source` of each is the lookup that it stands for."""

    cursor = serializers.UUIDField(required=False, help_text="The `public_id` of the last one that you have.")
    limit = serializers.IntegerField(default=100, min_value=1, max_value=LARGEST_PAGE)


@cache
def page_of(row: type[serializers.Serializer[Any]]) -> type[serializers.Serializer[Any]]:
    fields = {
        "next": serializers.URLField(allow_null=True, help_text="Follow it until it is null."),
        "results": row(many=True),
    }
    return type(f"{row.__name__.removesuffix('Serializer')}Page", (serializers.Serializer,), fields)


def page(
    request: Request,
    rows: QuerySet[Any],
    row: type[serializers.Serializer[Any]],
    query: Mapping[str, Any],
    *,
    newest_first: bool = True,
    once_listed: QuerySet[Any] | None = None,
    **context: Any,
) -> Response:
    """`once_listed` is where to find the cursor, for a list that rows can leave."""
    matching = rows.filter(**{lookup: query[lookup] for lookup in query.keys() - {"cursor", "limit", "format"}})
    if "cursor" in query:
        last = get_object_or_404(rows if once_listed is None else once_listed, public_id=query["cursor"]).pk
        matching = matching.filter(pk__lt=last) if newest_first else matching.filter(pk__gt=last)
    limit = query["limit"]
    found = list(matching.order_by("-pk" if newest_first else "pk")[: limit + 1])
    following = next_address(request, found[limit - 1].public_id if len(found) > limit else None)
    return Response({"next": following, "results": row(found[:limit], many=True, context=context).data})


def next_address(request: Request, cursor: object) -> str | None:
    return replace_query_param(request.build_absolute_uri(), "cursor", str(cursor)) if cursor else None
