import json
import resource
from datetime import timedelta
from uuid import uuid4

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from rollouts import derived, rows, tasks
from rollouts.actions import import_path, start_import
from rollouts.formats import Mapping
from rollouts.models import Import, Rollout, Run, Upload
from rollouts.uploads import actions, jobs
from scopes.models import Environment
from tests.cast import make_admin, make_environment, make_member, make_researcher
from tests.rollouts.files import lines, row, write, write_zip

HTMX = {"HX-Request": "true"}


@pytest.fixture
def researcher(db, client):
    researcher = make_researcher(2)
    client.force_login(researcher)
    return researcher


def send(client, files, **fields):
    parts = [SimpleUploadedFile(path, text.encode() if isinstance(text, str) else text) for path, text in files.items()]
    response = client.post(reverse("upload"), {"files": parts, **fields})
    assert response.status_code == 302
    return Upload.objects.latest("id")


def upload(client, files, **fields):
    """As far as an import that waits to be read."""
    sent = send(client, files, **fields)
    return actions.start(actor=sent.uploaded_by, upload=sent, mapping=Mapping())


def look_at(sent):
    tasks.look_at_upload(sent.pk)
    sent.refresh_from_db()
    return sent


def work(job):
    tasks.read_upload(job.pk)
    job.refresh_from_db()
    return job


def stored_files(media_root):
    return [path for path in media_root.rglob("*") if path.is_file()]


def test_a_file_and_nothing_typed_leads_to_review_now(client, researcher, media_root):
    sent = send(client, {"sums.jsonl": lines(*(row(f"<i>{n}", reward=1) for n in range(25)), row(reward="<b>"))})
    waiting = reverse("pending-upload", args=[sent.public_id])
    assert "Waiting to start" in client.get(f"{waiting}?waiting", headers=HTMX).text
    assert len(stored_files(media_root)) == 1

    job = look_at(sent).job
    url = reverse("import", args=[job.public_id])
    assert client.get(f"{waiting}?waiting", headers=HTMX)["HX-Refresh"] == "true"
    assert client.get(waiting).url == url
    environment = job.part.environment
    assert (environment.name, environment.tier, job.part.run.name) == ("sums", researcher.tier, "sums")
    assert (job.state, job.added, stored_files(media_root)) == ("done", 25, [])
    assert client.get(url, headers=HTMX)["HX-Refresh"] == "true"
    page = client.get(url).text
    assert "Review 20 now" in page
    assert "not “&lt;b&gt;”" in page
    assert ("&lt;i&gt;0" in page, "&lt;i&gt;1" in page) == (True, False)
    assert url in client.get(reverse("upload")).text


def test_a_folder_a_zip_and_the_command_agree_on_ids(client, researcher, tmp_path):
    files = {"a/log.jsonl": lines(row("1")), "b/log.jsonl": lines(row("2"))}
    first = work(upload(client, files, paths=json.dumps([f"dump/{path}" for path in files])))
    assert sorted(Rollout.objects.values_list("source_id", flat=True)) == ["a/log.jsonl/0", "b/log.jsonl/0"]

    zipped = work(upload(client, {"dump.zip": write_zip(tmp_path / "x.zip", files).read_bytes()}))
    for path, text in files.items():
        write(tmp_path / "other" / path, text)
    command = import_path(actor=None, environment=first.part.environment, run_name="dump", path=tmp_path / "other")
    assert [(job.part, job.read, job.added) for job in (zipped, command)] == [(first.part, 2, 0)] * 2


def test_thousands_of_files_need_few_descriptors(client, researcher, settings):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 0
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (200, limits[1]))
    try:
        job = work(upload(client, {f"step_{step}.jsonl": lines(row(step=step)) for step in range(2000)}))
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert (job.added, job.steps, job.part.run.name) == (2000, 2000, "step")


def test_a_killed_job_is_sent_again_and_finishes(client, researcher, monkeypatch):
    job = upload(client, {"a.jsonl": lines(row(), row(), row())})
    with monkeypatch.context() as patch:
        patch.setattr(rows, "BATCH_ROWS", 1)
        patch.setattr(derived, "settle", lambda part: exit())
        with pytest.raises(SystemExit):
            work(job)
    assert jobs.take_due() == []

    Import.objects.update(touched_at=timezone.now() - timedelta(minutes=1))
    assert (jobs.take_due(), jobs.take_due()) == ([job.pk], [])
    work(work(job))
    assert (job.state, job.added, job.attempts, Rollout.objects.count()) == ("done", 3, 2, 3)


def test_an_upload_that_no_worker_heard_of_is_sent_again(client, researcher):
    sent = send(client, {"a.jsonl": lines(row())})
    assert jobs.take_unseen() == []
    Upload.objects.update(touched_at=timezone.now() - timedelta(minutes=1))
    assert (jobs.take_unseen(), jobs.take_unseen()) == ([sent.pk], [])
    assert (look_at(look_at(sent)).job.added, Import.objects.count()) == (1, 1)


def test_uploads_that_fail_say_why_and_leave_nothing(
    client, researcher, media_root, django_capture_on_commit_callbacks
):
    with django_capture_on_commit_callbacks(execute=True):
        deadly = upload(client, {"a.jsonl": lines(row())})
        unopenable = send(client, {"b.jsonl": lines(row())})
        Import.objects.update(attempts=jobs.MAX_ATTEMPTS)
        Upload.objects.update(attempts=jobs.MAX_ATTEMPTS)
        tasks.read_upload(deadly.pk)
        look_at(unopenable)
        look_at(send(client, {"notes.txt": "Hello"}))
        look_at(send(client, {"bad.jsonl": lines(row(reward="high"))}))

    causes = ["cut off too many times", "cut off too many times", "no known format", "must be a number"]
    for sent, cause in zip(Upload.objects.order_by("id"), causes, strict=True):
        page = client.get(reverse("pending-upload", args=[sent.public_id])).text
        assert "Nothing was imported" in page
        assert cause in page
    assert stored_files(media_root) == []
    assert [model.objects.count() for model in (Import, Run, Environment)] == [0, 0, 0]


def test_a_command_that_was_stopped_is_marked_as_failed(environment):
    assert work(start_import(actor=None, environment=environment, run_name="by command")).state == "failed"


def test_each_rollout_can_go_to_the_environment_that_it_names(client, researcher):
    dump = lines(row(environment="sums"), row(environment="poems"), row(environment="sums"))
    look_at(send(client, {"dump.jsonl": dump}, by_environment="on"))
    assert list(Rollout.objects.order_by("source_id").values_list("part__environment__name", flat=True)) == [
        *("sums", "poems", "sums")
    ]
    assert Environment.objects.count() == 2


def test_the_form_asks_for_files_and_a_token(client, researcher):
    assert "Choose the files" in client.post(reverse("upload"), {"run_name": "typed"}).text
    strict = Client(enforce_csrf_checks=True)
    strict.force_login(researcher)
    assert strict.post(reverse("upload"), {"files": SimpleUploadedFile("a.jsonl", b"{}")}).status_code == 403
    assert not Import.objects.exists()


def test_an_environment_above_the_uploader_is_neither_offered_nor_joined(client, researcher):
    mine, secret = make_environment(rank=2), make_environment(rank=3)
    page = client.get(reverse("upload"), {"environment": mine.public_id}).text
    assert f'value="{mine.public_id}" selected' in page
    assert secret.name not in page

    chosen = {"files": SimpleUploadedFile("a.jsonl", b"{}"), "environment": secret.public_id}
    assert client.post(reverse("upload"), chosen).status_code == 200
    assert upload(client, {f"{secret.name}.jsonl": lines(row())}).part.environment != secret


def test_forbidden_looks_like_missing(client, researcher):
    job = upload(client, {"a.jsonl": lines(row())})
    url = reverse("import", args=[job.public_id])
    assert client.get(url).status_code == 200

    for user in (make_researcher(1), make_admin(), make_member(job.part.environment, "lead")):
        client.force_login(user)
        assert [client.get(each).status_code for each in (url, reverse("import", args=[uuid4()]))] == [404, 404]
        assert client.get(url, headers=HTMX).status_code == 404
        listing = client.get(reverse("upload"))
        assert (listing.status_code, url in listing.text) == (200 if user.is_researcher else 404, False)
