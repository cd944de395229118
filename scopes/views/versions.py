"""What the design and the scope pages share."""

from collections.abc import Sequence
from typing import TypeVar

from django.http import Http404, HttpRequest

from scopes.models import EnvironmentVersion, ScopeVersion

Version = TypeVar("Version", EnvironmentVersion, ScopeVersion)


def chosen_version(request: HttpRequest, newest_first: Sequence[Version]) -> Version | None:
    """The one that `?version=` names, or else the newest."""
    wanted = request.GET.get("version")
    for version in newest_first:
        if wanted in (None, str(version.number)):
            return version
    if wanted is None:
        return None
    raise Http404
