import os
import posixpath
import re
from typing import Any

from django import forms

from accounts.models import User
from rollouts.formats.report import storable
from rollouts.formats.source import is_clutter, tidy, without_top_folder
from rollouts.uploads.bundle import Index
from scopes.access import environments_for

ENDING = re.compile(
    r"(\.(jsonl|ndjson|json|parquet|eval|zip|txt|[ct]sv|xlsx|table|traj|tar|tgz|gz|zst))+$", re.IGNORECASE
)
INSPECT_LOG = re.compile(r"\d{4}-\d\d-\d\dT[\d:+-]+_(.+)_[A-Za-z0-9]{22}")


class UploadForm(forms.Form):
    # The files themselves are already in the bundle; this field only carries their errors.
    chosen = forms.Field(label="Files", required=False)
    # Filled by the page's script, since a file's name in a request has lost its folders.
    paths = forms.JSONField(required=False, widget=forms.HiddenInput)
    environment: forms.ModelChoiceField = forms.ModelChoiceField(
        None, required=False, to_field_name="public_id", empty_label="A new environment"
    )
    environment_name = forms.CharField(
        label="Name of the new environment",
        max_length=200,
        required=False,
        help_text="Optional. By default it is named after the upload, and reused if it exists. Auditors see it.",
    )
    by_environment = forms.BooleanField(
        label="Put each rollout in the environment that its row names",
        required=False,
        help_text="For a dump that holds several. Only rows that name none go to the environment above.",
    )
    run_name = forms.CharField(
        label="Run",
        max_length=200,
        required=False,
        help_text="Optional. With an existing run's name, only new rollouts are added to it.",
    )

    def __init__(self, *args: Any, user: User, received: Index, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.received = received
        self.fields["environment"].queryset = environments_for(user)  # type: ignore[attr-defined]

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if not self.received:
            raise forms.ValidationError({"chosen": "Choose the files, folder or zip to import."})
        paths = data.get("paths") or [name for name, _ in self.received]
        if not isinstance(paths, list) or len(paths) != len(self.received):
            raise forms.ValidationError({"chosen": "Not every file arrived. Choose them again."})
        paths = [storable(tidy(str(path)))[-1000:] for path in paths]
        data["index"] = [(path, size) for path, (_, size) in zip(without_top_folder(paths), self.received, strict=True)]
        data["name"] = _name([path for path in paths if not is_clutter(path)] or paths)
        stem = ENDING.sub("", data["name"]).strip() or "upload"
        task = INSPECT_LOG.fullmatch(stem)
        data["environment_name"] = " ".join((data.get("environment_name") or (task[1] if task else stem)).split())
        data["run_name"] = data.get("run_name") or stem
        return data


def _name(paths: list[str]) -> str:
    """The folder's name, the file's, or what the files' names have in common."""
    if without_top_folder(paths) != paths:
        return paths[0].partition("/")[0][:200]
    shared = re.sub(r"[\W\d_]+$", "", os.path.commonprefix(paths))  # noqa: RUF071 (letters, not folders, are meant)
    return (shared if len(paths) > 1 and len(shared) > 2 else posixpath.basename(min(paths)))[:200]
