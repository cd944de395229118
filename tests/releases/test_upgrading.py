import json
import lzma
from io import StringIO

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection
from django.urls import reverse
from django.utils.html import escape

from accounts.models import User, Webhook
from auditplatform.local.databases import migrate_if_needed
from rollouts.models import StoredTranscript
from rollouts.transcript import unpack
from tests.releases.database import FOLDER, describe, empty_database
from tests.releases.filling import PLACEHOLDER

# A migration that rewrites or drops a column on purpose names it here, as "table.column", and tests its own result.
CHANGED_SINCE: dict[str, set[str]] = {"0.1.0": set()}


@pytest.mark.parametrize("release", CHANGED_SINCE)
def test_a_release_migrates_to_the_newest_with_everything_in_it(release, django_db_setup, django_db_blocker, client):
    manifest = json.loads((FOLDER / f"{release}.json").read_text())
    with django_db_blocker.unblock(), empty_database():
        with connection.cursor() as cursor:
            cursor.execute(lzma.decompress((FOLDER / f"{release}.sql.xz").read_bytes()).decode())
        connection.close()  # The dump empties the search path.
        migrate_if_needed()

        for table, was in manifest["tables"].items():
            kept = {
                name: one for name, one in was["columns"].items() if f"{table}.{name}" not in CHANGED_SINCE[release]
            }
            if kept:
                assert describe(table, was["key"], list(kept)) == {**was, "columns": kept}, table
        for model in apps.get_models():  # Fails if a released migration was edited instead of followed.
            list(model._base_manager.all()[:1])
        assert all(unpack(body) for body in StoredTranscript.objects.values_list("body", flat=True))
        assert Webhook.objects.get().secret == PLACEHOLDER
        assert not any(user.has_usable_password() for user in User.objects.all())
        call_command("verify_trail", stdout=StringIO())

        for page in manifest["pages"]:
            client.force_login(User.objects.get(email=page["as"]))
            opened = client.get(reverse(page["url"], args=page["arguments"]))
            assert (opened.status_code, escape(page["shows"]) in opened.text) == (200, True), page
