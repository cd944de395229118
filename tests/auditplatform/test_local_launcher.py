import json
import signal
import socket
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest

from auditplatform.demo.site import ACCOUNTS
from auditplatform.local import environment
from auditplatform.local.lifetime import wait_for
from tests.support.launcher import PATIENCE, Launcher, is_alive

fetch = build_opener(ProxyHandler({})).open
TIERS = "SELECT name FROM accounts_tier ORDER BY rank"
PEOPLE = "SELECT email, password FROM accounts_user ORDER BY id"
# One sweep of each queue.
SWEPT = "SELECT name FROM accounts_heartbeat WHERE name ~ '^(reviews|rollouts|accounts).tasks.sweep$'"
DEMO = "auditplatform_demo"
# With people in it, the demo adds no example data. test_demo.py checks that, and it takes a minute.
ADD_PEOPLE = """
from accounts.models import Tier, User
from auditplatform.demo.site import ACCOUNTS, _email
User.objects.bulk_create(User(email=_email(role), name=role, tier=Tier.objects.first()) for role in ACCOUNTS)
"""


@pytest.fixture
def launcher(tmp_path):
    """Its home has spaces in it, is far longer than a socket's path may be, and is inside a closed folder."""
    closed = tmp_path / "closed"
    closed.mkdir(mode=0o700)
    launcher = Launcher(closed / "it's my data" / ("long " * 40 + "name"), logs=tmp_path)
    yield launcher
    launcher.clean_up()
    assert stat.S_IMODE(closed.stat().st_mode) == 0o700


def python(code):
    return "shell", "--no-imports", "--command", code


def test_the_life_of_a_data_folder(launcher):
    """One story, since making and migrating a database costs more than all the rest."""
    launcher.variables["DJANGO_SETTINGS_MODULE"] = "tests.support.stack_settings"
    launcher.variables["AUDITPLATFORM_SWEEP_SECONDS"] = "1"
    overlapping_first_commands_share_the_services_and_keep_their_output_and_exit_codes(launcher)
    give_the_demo_a_database_with_people(launcher)
    key = (launcher.home / "secret-key").read_text()

    first = launcher.start("serve")
    link = next(word for word in first.output.split() if word.startswith(f"{first.url}/"))
    assert fetch(link).url == link
    assert wait_for(lambda: len(launcher.query(SWEPT)) == 3, seconds=PATIENCE, pause=0.5), first.output
    a_part_that_dies_is_restarted(first)
    launcher.query("UPDATE accounts_tier SET name = 'Kept' WHERE rank = 1 RETURNING id")
    first.kill_everything()

    demo = launcher.start("demo")
    serve = launcher.start("serve")
    published = what_the_demo_publishes(launcher, demo)
    people = launcher.query(PEOPLE, database=DEMO)
    assert (launcher.query(TIERS)[0], launcher.query(PEOPLE)) == (("Kept",), [])

    # The demo started the servers, but the real site still uses them.
    assert demo.stop(signal.SIGTERM) == 0
    assert launcher.running_servers() == ["PostgreSQL", "Redis"]
    serve.stop(signal.SIGKILL)
    assert wait_for(lambda: serve.descendants() == [] and launcher.running_servers() == [], seconds=PATIENCE)

    again = launcher.start("demo")
    assert what_the_demo_publishes(launcher, again) == {**published, "url": again.url}
    assert (launcher.query(TIERS)[0], launcher.query(PEOPLE, database=DEMO)) == (("Kept",), people)
    assert again.stop(signal.SIGINT) == 0
    assert wait_for(lambda: again.descendants() == [], seconds=PATIENCE)
    assert launcher.running_servers() == []
    assert "Traceback" not in demo.output + again.output
    assert (launcher.home / "secret-key").read_text() == key
    assert not environment.socket_folder(launcher.home).exists()


def overlapping_first_commands_share_the_services_and_keep_their_output_and_exit_codes(launcher):
    code = "from accounts.models import Tier; print(Tier.objects.count()); raise SystemExit({})"
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda status: launcher.run(*python(code.format(status))), [0, 3]))

    assert [(result.returncode, result.stdout) for result in results] == [(0, "3\n"), (3, "3\n")]
    assert launcher.running_servers() == []


def give_the_demo_a_database_with_people(launcher):
    with launcher.postgres() as server:
        server.execute(f"CREATE DATABASE {DEMO} TEMPLATE auditplatform")
        assert launcher.run(*python(ADD_PEOPLE), AUDITPLATFORM_DEMO="1").returncode == 0


def a_part_that_dies_is_restarted(serve):
    def is_part(process):
        with suppress(psutil.NoSuchProcess):  # It ended while we looked.
            listens = any(each.status == psutil.CONN_LISTEN for each in process.net_connections("tcp"))
            return process.ppid() == serve.process.pid and ("redis" in process.name() or listens)

    def parts():
        return list(filter(is_part, serve.descendants()))

    victims = parts()
    assert len(victims) == 2
    for victim in victims:
        victim.kill()

    assert wait_for(lambda: not any(map(is_alive, victims)) and len(parts()) == 2, seconds=PATIENCE)
    assert json.load(fetch(f"{serve.url}/healthz")) == {"status": "ok"}


def what_the_demo_publishes(launcher, demo):
    file = launcher.home / "demo.json"
    published = json.loads(file.read_text())

    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert published["url"] == demo.url
    assert [account["role"] for account in published["accounts"]] == list(ACCOUNTS)
    assert [account for account in published["accounts"] if account["password"] not in demo.output] == []
    return published


def test_a_taken_port_is_reported_before_anything_starts(launcher):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = launcher.run("serve", "--port", str(port))

    assert result.returncode == 1
    assert result.stderr == f"Port {port} is already in use. Choose another with --port N, or with PORT=N after make.\n"
    assert not launcher.home.exists()


@pytest.mark.parametrize(
    ("arguments", "status"),
    [("help", 0), ("migrate --help", 0), ("check", 0), ("makemigrations --check", 0), ("no_such_command", 1)],
)
def test_commands_that_need_no_database_write_nothing(launcher, arguments, status):
    result = launcher.run(*arguments.split())

    assert result.returncode == status, result.stdout + result.stderr
    assert "Warning" not in result.stderr
    assert not launcher.home.exists()


def test_a_dry_run_writes_nothing(launcher, tmp_path):
    dump = tmp_path / "dump.jsonl"
    dump.write_text('{"messages": [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]}\n')

    result = launcher.run("import_rollouts", str(dump), "--dry-run", "--json")

    assert json.loads(result.stdout)["rollouts"] == 1
    assert not launcher.home.exists()


def test_a_database_that_cannot_be_reached_is_explained(launcher, tmp_path):
    nowhere = environment.private_database_url(tmp_path / "nowhere")
    launcher.variables["DATABASE_URL"] = nowhere

    result = launcher.run("migrate")

    assert (result.returncode, result.stderr.splitlines()[0]) == (1, "Cannot reach PostgreSQL. Check DATABASE_URL.")
    assert launcher.running_servers() == []
