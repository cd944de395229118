"""What a researcher does with an upload."""

from functools import partial

import msgspec
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q
from django.shortcuts import get_object_or_404
from django.utils import timezone

from accounts import trail
from accounts.access import require
from accounts.models import User
from rollouts.actions import start_import
from rollouts.formats import Mapping
from rollouts.models import Import
from rollouts.uploads import storage
from rollouts.uploads.access import mappings_for, uploads_for
from rollouts.uploads.bundle import Index
from rollouts.uploads.models import SavedMapping, Upload
from scopes.access import environments_for
from scopes.actions import create_environment
from scopes.models import Environment


def accept_upload(
    *,
    actor: User,
    environment: Environment | None,
    environment_name: str,
    by_environment: bool,
    run_name: str,
    name: str,
    bundle: File,
    index: Index,
) -> Upload:
    require(actor.is_researcher and (not environment or environments_for(actor).filter(pk=environment.pk).exists()))
    stored = storage.keep(bundle)
    try:
        return Upload.objects.create(
            uploaded_by=actor,
            tier=actor.tier,
            name=name,
            environment=environment,
            environment_name=environment_name,
            by_environment=by_environment,
            run_name=run_name,
            bundle=stored,
            index=index,
        )
    except Exception:
        default_storage.delete(stored)
        raise


def keep_draft(*, actor: User, upload: Upload, shown: int, mapping: Mapping | None) -> None:
    drafts = uploads_for(actor).filter(pk=upload.pk, state=Upload.State.PREVIEW)
    drafts.update(shown=shown, mapping=msgspec.to_builtins(mapping), touched_at=timezone.now())


@transaction.atomic
def start(*, actor: User, upload: Upload, mapping: Mapping, save_as: str = "") -> Import | None:
    """Hand the files to an import. Nothing happens the second time.

    With no environment chosen, it goes into the one of that name that the uploader can see, or else a new one.
    """
    User.objects.select_for_update(no_key=True).get(pk=actor.pk)  # Two uploads must not make the environment twice.
    upload = _locked(actor, upload)
    if upload.state not in (Upload.State.WAITING, Upload.State.PREVIEW):
        return None
    named = Q(name=upload.environment_name) | Q(slug=upload.environment_name)
    existing = upload.environment or environments_for(actor).filter(named).first()
    environment = existing or create_environment(actor=actor, name=upload.environment_name)
    job = start_import(
        actor=actor,
        environment=environment,
        run_name=upload.run_name,
        name=upload.name,
        by_environment=upload.by_environment,
        created_environment=existing is None,
    )
    job.upload, job.upload_index, job.mapping = upload.bundle.name, upload.index, msgspec.to_builtins(mapping)
    job.save(update_fields=["upload", "upload_index", "mapping"])
    Upload.objects.filter(pk=upload.pk).update(
        state=Upload.State.STARTED, job=job, bundle="", index=[], samples=b"", touched_at=timezone.now()
    )
    if save_as:
        tier = actor.tier if upload.by_environment else environment.tier
        latest = {"mapping": job.mapping, "saved_by": actor, "saved_at": timezone.now()}
        saved, _ = SavedMapping.objects.update_or_create(name=save_as, tier=tier, defaults=latest)
        trail.record(actor, "mapping.saved", saved)
    return job


@transaction.atomic
def cancel(*, actor: User, upload: Upload) -> bool:
    """False if its import has started, and has to be removed instead."""
    upload = _locked(actor, upload)
    if upload.state == Upload.State.STARTED:
        return False
    discard(upload)
    return True


def discard(upload: Upload) -> None:
    if upload.bundle:
        transaction.on_commit(partial(default_storage.delete, upload.bundle.name), robust=True)
    upload.delete()


@transaction.atomic
def delete_mapping(*, actor: User, saved: SavedMapping) -> None:
    saved = get_object_or_404(mappings_for(actor), pk=saved.pk)
    trail.record(actor, "mapping.deleted", saved)
    saved.delete()


def _locked(actor: User, upload: Upload) -> Upload:
    return get_object_or_404(uploads_for(actor).select_for_update(of=["self"]).defer("samples"), pk=upload.pk)
