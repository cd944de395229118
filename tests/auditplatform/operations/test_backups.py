import json
import stat
import threading
from io import StringIO
from zipfile import ZipFile

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection, connections, transaction
from django.db.migrations.recorder import MigrationRecorder

from accounts.models import AuditEvent, Domain, User
from auditplatform.operations.backups import restoring, schema, writing
from auditplatform.operations.backups.restoring import restore
from auditplatform.operations.backups.writing import back_up
from reviews.models import Verdict
from rollouts.uploads.models import Upload
from tests.cast import make_user
from tests.reviews.work import GOOD, VIOLATES, Scene

pytestmark = pytest.mark.django_db


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.zip"


def upload(content=b"\x00 some rollouts"):
    user, name = make_user(), default_storage.save("imports/bundle", ContentFile(content))
    return Upload.objects.create(uploaded_by=user, tier=user.tier, name="a.csv", bundle=name)


def contents():
    tables = [name for name in schema.our_tables() if name not in writing.LEFT_EMPTY]
    return sorted(schema.run(" UNION ALL ".join(f"SELECT '{name}', whole::text FROM {name} whole" for name in tables)))


def rewrite(file, change):
    """A whole zip file again, with right checksums."""
    with ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["manifest.json"])
    change(manifest, members)
    with ZipFile(file, "w") as archive:
        for name, content in (members | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)


def test_a_restore_brings_back_every_row_and_upload_and_the_site_goes_on(file, client):
    scene = Scene(count=6)
    scene.start()
    scene.vote(VIOLATES, GOOD)
    kept = upload()
    client.force_login(scene.researcher)
    before = contents()
    back_up(file)
    later = upload(b"came later")
    default_storage.delete(kept.bundle.name)

    with pytest.raises(CommandError, match="--overwrite"):
        restore(file)
    restore(file, overwrite=True)

    assert contents() == before
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert default_storage.open(kept.bundle.name).read() == b"\x00 some rollouts"
    assert not default_storage.exists(later.bundle.name)
    assert client.get("/").status_code == 302  # No session is in the file.
    assert make_user().pk == kept.uploaded_by_id + 1
    with pytest.raises(DatabaseError, match="pgtrigger"), transaction.atomic():
        Verdict.objects.update(reason="Rewritten.")
    with pytest.raises(DatabaseError, match="foreign key"), transaction.atomic():
        Upload.objects.update(uploaded_by=0)
        connection.check_constraints()


def test_a_damaged_or_newer_file_changes_nothing(file):
    upload()
    back_up(file)
    whole = file.read_bytes()
    upload(b"came later")
    before = contents()
    middle = whole.index(b"tables/accounts_user") + 60

    for content in (b"", whole[:-200], whole[:middle] + bytes([whole[middle] ^ 0xFF]) + whole[middle + 1 :]):
        file.write_bytes(content)
        with pytest.raises(CommandError, match="is damaged"):
            restore(file, overwrite=True)
    for change, said in [
        (lambda manifest, _: manifest.update(format=2), "newer version"),
        (lambda manifest, _: manifest["migrations"].append(["reviews", "9999_later"]), "newer version"),
        (lambda _, members: members.pop("uploads/imports/bundle"), "is damaged"),
        # Found only after the tables have been emptied.
        (lambda _, members: members.update({"tables/accounts_user": b""}), "The database is as it was"),
    ]:
        file.write_bytes(whole)
        rewrite(file, change)
        with pytest.raises(CommandError, match=said):
            restore(file, overwrite=True)
    assert contents() == before
    assert len(default_storage.listdir("imports")[1]) == 2


def test_an_older_backup_is_loaded_into_the_tables_of_its_own_version(file, tmp_path):
    first = ("contenttypes", "0001_initial")
    back_up(file)

    def make_old(manifest, members):
        manifest.update(migrations=[first], sequences={}, key_fingerprint="of a lost key")
        manifest["tables"] = {
            "django_content_type": {"columns": ["id", "name", "app_label", "model"], "rows": 1},
            "django_migrations": {"columns": ["id", "app", "name", "applied"], "rows": 1},
        }
        members["tables/django_content_type"] = b"1\ta column since removed\taccounts\tuser\n"
        members["tables/django_migrations"] = b"1\tcontenttypes\t0001_initial\t2026-01-01\n"

    rewrite(file, make_old)
    restore(file, without_key=True)

    assert list(MigrationRecorder(connection).applied_migrations()) == [first]
    assert schema.run("SELECT name FROM django_content_type") == [("a column since removed",)]
    assert list(back_up(tmp_path / "before-upgrading.zip").tables) == ["django_content_type", "django_migrations"]


def test_a_backup_never_replaces_a_file_and_names_a_lost_upload(file):
    default_storage.delete(upload().bundle.name)
    warnings = StringIO()
    call_command("backup", file, stdout=StringIO(), stderr=warnings)
    assert "imports/bundle is missing" in warnings.getvalue()
    for path, said in [(file, "exists already"), (file.parent / "none" / "backup.zip", "No such file")]:
        with pytest.raises(CommandError, match=said):
            back_up(path)
    assert list(file.parent.iterdir()) == [file]


@pytest.mark.django_db(transaction=True)
def test_a_backup_is_of_one_moment_while_others_write(file, monkeypatch, settings):
    finishing, staying = upload(), upload()

    def before_first(function, work):
        def elsewhere():
            work()
            connections.close_all()

        def interrupted(*arguments):
            monkeypatch.setattr(writing, function.__name__, function)
            thread = threading.Thread(target=elsewhere)
            thread.start()
            thread.join()
            return function(*arguments)

        monkeypatch.setattr(writing, function.__name__, interrupted)

    before_first(writing._write_upload, lambda: finishing.bundle.delete())
    before_first(writing._write_table, lambda: Domain.objects.create(name="Too late"))
    said = StringIO()
    call_command("backup", file, stdout=said, stderr=said)
    assert "1 upload to" in said.getvalue()
    assert "SECRET_KEY" in said.getvalue()
    assert "missing" not in said.getvalue()
    assert AuditEvent.objects.filter(kind="site.backup_exported").count() == 1

    other = connections.create_connection("default")
    other.ensure_connection()
    with pytest.raises(CommandError, match="in use"):
        call_command("restore", file, "--overwrite")
    other.close()
    settings.SECRET_KEY = "another key"
    with pytest.raises(CommandError, match="secret key is not the one"):
        call_command("restore", file, "--overwrite")
    settings.SECRET_KEY_FALLBACKS = ["only-for-tests"]
    assert restoring.wait_for(restoring._is_alone, seconds=30)
    call_command("restore", file, "--overwrite", stdout=said, stderr=said)

    assert "Copying upload 1 of 1." in said.getvalue()
    assert not Domain.objects.filter(name="Too late").exists()
    assert list(Upload.objects.order_by("pk").values_list("bundle", flat=True)) == ["", staying.bundle.name]
    assert (User.objects.count(), AuditEvent.objects.latest("pk").kind) == (2, "site.restored")
