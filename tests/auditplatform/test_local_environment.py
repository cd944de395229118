import pytest

from auditplatform.local import LaunchError, environment
from auditplatform.local.home import make_home
from auditplatform.local.services import running_services


@pytest.mark.parametrize(
    ("given", "demo"),
    [
        ("postgresql://me:p%2Fw@db:6432/lab?sslmode=require", "postgresql://me:p%2Fw@db:6432/lab_demo?sslmode=require"),
        ("postgresql:///lab", "postgresql:///lab_demo"),
        ("postgresql://me@%2Frun%2Fpg/my%20lab", "postgresql://me@%2Frun%2Fpg/my%20lab_demo"),
    ],
)
def test_the_demo_has_its_own_database_and_uploads(monkeypatch, given, demo):
    monkeypatch.setenv("DATABASE_URL", given)
    assert (environment.database_url(), environment.upload_folder().name) == (given, "uploads")

    monkeypatch.setenv("AUDITPLATFORM_DEMO", "1")
    assert (environment.database_url(), environment.upload_folder().name) == (demo, "demo-uploads")


def test_a_home_that_cannot_be_made_is_explained(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(LaunchError, match="Set AUDITPLATFORM_HOME"):
        make_home(tmp_path / "file" / "home")


def test_a_link_in_place_of_the_socket_folder_is_refused(monkeypatch, tmp_path):
    monkeypatch.setenv("AUDITPLATFORM_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("REDIS_URL", raising=False)
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "elsewhere")
    monkeypatch.setattr(environment, "socket_folder", lambda home: tmp_path / "link")

    with pytest.raises(LaunchError, match="not a folder of yours"), running_services():
        pass
    assert list((tmp_path / "elsewhere").iterdir()) == []
