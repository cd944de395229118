import subprocess
from pathlib import Path

import pytest

from auditplatform.local import LaunchError, programs
from auditplatform.local.users import User


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """The only folder of programs on a machine where installs are pretended."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("AUDITPLATFORM_PROGRAMS", str(tmp_path / "programs"))
    monkeypatch.setattr(programs, "POSTGRES_FOLDERS", ())
    return folder


def pretend_installs(monkeypatch, *, status=0):
    installed, run = [], subprocess.run

    def pretend(command, **options):
        if "auditplatform.local.conda" not in command:
            return run(command, **options)
        installed.append(command[-2])
        Path(command[-1]).mkdir()
        return subprocess.CompletedProcess(command, status, "", "dns error")

    monkeypatch.setattr(subprocess, "run", pretend)
    return installed


@pytest.mark.parametrize(
    ("on_machine", "of_data", "expected"),
    [
        (15, None, []),
        (16, 16, []),
        (None, None, ["postgresql 17.*"]),
        (14, None, ["postgresql 17.*"]),
        (16, 15, ["postgresql 15.*"]),
    ],
)
def test_postgres_is_installed_once_unless_the_machine_has_one_that_fits(
    monkeypatch, machine, tmp_path, on_machine, of_data, expected
):
    installed = pretend_installs(monkeypatch)
    for name in ("postgres", "initdb") if on_machine else ():
        (machine / name).write_text(f"#!/bin/sh\necho 'postgres (PostgreSQL) {on_machine}.2'\n")
        (machine / name).chmod(0o755)

    first, second = (programs.find_postgres(tmp_path, user=User(), major=of_data) for _ in range(2))

    assert (installed, first == machine, second) == (expected, not expected, first)


def test_a_failed_install_is_explained_and_tried_again(monkeypatch, machine, tmp_path):
    installed = pretend_installs(monkeypatch, status=1)
    for _ in range(2):
        with pytest.raises(LaunchError, match="Could not install redis-server from conda-forge:\ndns error"):
            programs.find_redis(tmp_path)
    assert installed == ["redis-server", "redis-server"]
