"""Uploads in a storage that has no paths, and that can fail."""

import pytest
from django.core.files.storage import InMemoryStorage, default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from rollouts.models import Import, Rollout, Upload
from rollouts.uploads import jobs
from tests.cast import make_researcher
from tests.rollouts.files import lines, row
from tests.rollouts.test_upload import look_at, send, upload, work

FILES = {"sums.jsonl": lines(row("One"), row("Two"))}


class Remote(InMemoryStorage):
    is_down = False

    def _open(self, *args):
        self._connect()
        return super()._open(*args)

    def _save(self, *args):
        self._connect()
        return super()._save(*args)

    def _connect(self):
        if self.is_down:
            raise ConnectionRefusedError


@pytest.fixture(autouse=True)
def remote(db, client, settings):
    settings.STORAGES = {**settings.STORAGES, "default": {"BACKEND": f"{__name__}.Remote"}}
    client.force_login(make_researcher(2))


def test_an_upload_that_cannot_be_stored_says_so_and_keeps_what_was_typed(client):
    default_storage.is_down = True

    page = client.post(reverse("upload"), {"files": SimpleUploadedFile("a.jsonl", b"{}"), "run_name": "Tuesday"}).text

    assert "could not store the files" in page
    assert 'value="Tuesday"' in page
    assert not Upload.objects.exists()


@pytest.mark.parametrize(("begin", "go_on"), [(send, look_at), (upload, work)])
def test_an_outage_of_any_length_loses_no_upload(client, media_root, begin, go_on):
    waiting = begin(client, FILES)
    default_storage.is_down = True
    for _ in range(jobs.MAX_ATTEMPTS + 1):
        assert go_on(waiting).state == "waiting"

    default_storage.is_down = False
    go_on(waiting)

    assert (Import.objects.get().state, Rollout.objects.count()) == ("done", 2)
    assert (default_storage.listdir("imports"), list(media_root.iterdir())) == (([], []), [])


@pytest.mark.parametrize(("begin", "job"), [(send, jobs.look_at), (upload, jobs.work_on)])
def test_files_that_are_gone_for_good_are_reported(client, begin, job):
    waiting = begin(client, FILES)
    default_storage.delete("imports")

    job(waiting.pk)

    failed = Upload.objects.get()
    assert (failed.state, [problem["message"] for problem in failed.problems]) == ("failed", [jobs.GONE])
