from datetime import timedelta
from uuid import uuid4

import pytest
from django.urls import reverse
from django.utils import timezone

from rollouts import tasks
from rollouts.models import Import, Rollout, Run, SavedMapping, Upload
from scopes.models import Environment
from tests.cast import make_environment, make_researcher, tier
from tests.rollouts.test_tabular import HEADER, ROWS, workbook
from tests.rollouts.test_upload import HTMX, look_at, send, stored_files

ODD = {"marks.csv": "Asked,Said,Mark,score\n2 + 2?,<b>Four</b>,1,7\nA rhyme?,Time\0,0,8\n"}
CHOSEN = {"prompt": "Asked", "response": "Said", "reward": "Mark"}


@pytest.fixture
def researcher(db, client):
    researcher = make_researcher(2)
    client.force_login(researcher)
    return researcher


def preview_of(client, files, **fields):
    return reverse("pending-upload", args=[look_at(send(client, files, **fields)).public_id])


def test_the_preview_follows_the_mapping_and_the_import_uses_it(client, researcher, media_root):
    url = preview_of(client, ODD)
    assert "Choose the field that holds the messages" in client.get(url).text
    assert "There is a problem" in client.post(url, {"import": ""}).text

    fragment = client.post(url, CHOSEN, headers=HTMX).text
    assert ("&lt;b&gt;Four" in fragment, "<html" in fragment) == (True, False)
    assert "A rhyme?" in client.post(url, CHOSEN | {"rollout": "1"}, headers=HTMX).text
    assert 'value="Mark" selected' in client.get(url).text
    assert not Environment.objects.exists()

    assert [client.post(url, CHOSEN | {"import": ""}).status_code for _ in range(2)] == [302, 200]
    job = Import.objects.get()
    tasks.read_upload(job.pk)
    assert list(Rollout.objects.order_by("id").values_list("reward", flat=True)) == [1, 0]
    assert "reward from “Mark”" in client.get(url, follow=True).text
    assert (job.part.run.name, stored_files(media_root)) == ("marks", [])


def test_a_guess_can_be_taken_back(client, researcher):
    url = preview_of(client, {"a.csv": "prompt,response,score,reward,step\nQ,A,1,2,3\n"})
    assert "but it could be “score”" in client.get(url).text
    client.post(url, {"prompt": "prompt", "response": "response", "import": ""})
    tasks.read_upload(Import.objects.get().pk)
    assert list(Rollout.objects.values_list("reward", "step")) == [(None, None)]


def test_another_sheet_can_be_chosen(client, researcher, tmp_path):
    workbook(tmp_path / "a.xlsx", One=[HEADER, ROWS[0]], Two=[HEADER, ROWS[1]])
    url = preview_of(client, {"a.xlsx": (tmp_path / "a.xlsx").read_bytes()})
    assert "2 + 2?" not in client.get(url).text
    assert "2 + 2?" in client.post(url, {"table": "1"}, follow=True).text
    client.post(url, {"prompt": "prompt", "response": "response", "reward": "score", "import": ""})
    tasks.read_upload(Import.objects.get().pk)
    assert Rollout.objects.get().reward == -1.25


def test_a_saved_mapping_fills_in_later_uploads_within_clearance(client, researcher):
    client.post(preview_of(client, ODD), CHOSEN | {"save_as": "Project Heron", "import": ""})
    saved = SavedMapping.objects.get()
    delete = reverse("delete-mapping", args=[saved.public_id])

    client.force_login(make_researcher(2))
    url = preview_of(client, ODD)
    assert 'value="Mark" selected' in client.get(url).text
    assert 'value="Mark" selected' not in client.post(url, {"use": ""}, follow=True).text
    assert "Heron" not in client.get(preview_of(client, {"b.csv": "prompt,response\nQ,A\n"})).text

    client.force_login(make_researcher(1))
    url = preview_of(client, ODD)
    pages = client.post(url, {"use": saved.public_id}, follow=True).text + client.get(reverse("upload")).text
    assert ("Heron" in pages, 'value="Mark" selected' in pages, client.post(delete).status_code) == (False, False, 404)
    client.post(url, CHOSEN | {"reward": "score", "save_as": "Project Heron", "import": ""})
    assert SavedMapping.objects.get(pk=saved.pk).mapping["fields"] == CHOSEN

    client.force_login(researcher)
    client.post(delete)
    assert [each.tier.rank for each in SavedMapping.objects.all()] == [1]


def test_a_preview_is_only_for_its_uploader_while_cleared(client, researcher):
    environment = make_environment(rank=2)
    urls = [preview_of(client, ODD), preview_of(client, ODD, environment=environment.public_id)]
    Environment.objects.update(tier=tier(3))
    assert [client.get(url).status_code for url in urls] == [200, 404]

    researcher.tier = tier(1)
    researcher.save()
    for user in (researcher, make_researcher(3)):
        client.force_login(user)
        missing = client.get(reverse("pending-upload", args=[uuid4()]))
        assert (client.get(urls[0]).content, missing.status_code) == (missing.content, 404)
        assert "marks.csv" not in client.get(reverse("upload")).text


def test_cancelled_and_abandoned_previews_leave_nothing(
    client, researcher, media_root, django_capture_on_commit_callbacks
):
    cancelled, _, in_use = (preview_of(client, ODD) for _ in range(3))
    with django_capture_on_commit_callbacks(execute=True):
        client.post(f"{cancelled}cancel/")
        Upload.objects.update(touched_at=timezone.now() - timedelta(hours=25))
        client.post(in_use, CHOSEN, headers=HTMX)
        tasks.sweep()
    assert [str(each.public_id) in in_use for each in Upload.objects.all()] == [True]
    assert (len(stored_files(media_root)), Run.objects.count(), Environment.objects.count()) == (1, 0, 0)
