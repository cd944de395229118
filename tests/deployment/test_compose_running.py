"""The compose file's own commands, health checks and settings. No two services share a folder."""

import os
import re
from contextlib import ExitStack

import boto3
import httpx
import psycopg
import pytest
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.core.management import call_command
from django.db import connection
from django.urls import reverse
from moto.server import ThreadedMotoServer

from accounts import tasks as accounts_tasks
from accounts.webhooks.models import Delivery
from auditplatform.celery import app
from auditplatform.local import environment, programs, site
from auditplatform.local.lifetime import wait_for
from auditplatform.local.users import User
from reviews import tasks as reviews_tasks
from rollouts import tasks as rollouts_tasks
from rollouts.models import Import, Upload
from scopes.models import Role
from tests.cast import make_member, make_researcher
from tests.deployment.lab import DOT_ENV, HOST
from tests.reviews.work import Scene
from tests.rollouts.files import lines, row
from tests.support.compose import PATIENCE, Container, compose_services

BUCKET, KEY, PASSWORD = "uploads", "only-for-tests", "a long enough password"
WAITING_FOR = "SELECT count(*) FROM pg_locks WHERE relation = %s::regclass AND NOT granted"


class Proxy(httpx.HTTPTransport):
    """What the lab's proxy does once it has ended HTTPS."""

    def __init__(self, port):
        super().__init__()
        self.port = port

    def handle_request(self, request):
        headers = {**request.headers, "X-Forwarded-Proto": request.url.scheme, "X-Forwarded-For": "192.0.2.1"}
        inside = request.url.copy_with(scheme="http", host="127.0.0.1", port=self.port)
        return super().handle_request(httpx.Request(request.method, inside, headers=headers, stream=request.stream))


@pytest.fixture
def s3():
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    address = "http://127.0.0.1:{1}".format(*server.get_host_and_port())
    keys = {"aws_access_key_id": KEY, "aws_secret_access_key": KEY}
    client = boto3.client("s3", endpoint_url=address, region_name="us-east-1", **keys)
    client.create_bucket(Bucket=BUCKET)
    yield client
    server.stop()


@pytest.fixture
def ports():
    with site.claim_port(0) as web, site.claim_port(0) as redis:
        return {"web": web.getsockname()[1], "redis": redis.getsockname()[1]}


@pytest.fixture
def containers(transactional_db, temporary_home, tmp_path, s3, ports):
    """Not yet started. The tests' PostgreSQL stands in for that image's server."""
    in_s3 = {"S3_BUCKET": BUCKET, "S3_ENDPOINT_URL": s3.meta.endpoint_url}
    keys = {"S3_ACCESS_KEY_ID": KEY, "S3_SECRET_ACCESS_KEY": KEY}
    services = compose_services({**DOT_ENV, **in_s3, **keys, "AUDITPLATFORM_SWEEP_SECONDS": "1"})
    database = environment.with_database(environment.database_url(), connection.settings_dict["NAME"])
    moved = {
        "0.0.0.0:8000": f"127.0.0.1:{ports['web']}",
        "127.0.0.1:8000/": f"127.0.0.1:{ports['web']}/",
        "postgresql://auditplatform:only-for-tests@postgres/auditplatform": database,
        "redis://redis": f"redis://127.0.0.1:{ports['redis']}",
    }
    of_redis = programs.find_redis(temporary_home).parent
    folders = [programs.find_postgres(temporary_home, user=User(), major=None), of_redis]
    services["redis"]["command"] += ["--bind", "127.0.0.1", "--port", str(ports["redis"])]
    services["redis"]["healthcheck"]["test"][2:2] = ["-p", str(ports["redis"])]
    connection.ensure_connection()
    server = connection.connection.info
    services["postgres"]["healthcheck"]["test"] += [f"--host={server.host}", f"--port={server.port}"]
    with ExitStack() as stack:
        stack.callback(lambda: has_sessions() or call_command("migrate", "sessions", verbosity=0))
        made = {}
        for name, service in services.items():
            made[name] = Container(service, tmp_path / name, moved, folders)
            stack.callback(made[name].kill)
        yield made


def has_sessions():
    return "django_session" in connection.introspection.table_names()


def test_the_deployment(containers, ports, s3):
    with connection.cursor() as cursor:  # One migration is left for the web service to make.
        cursor.execute("DROP TABLE django_session; DELETE FROM django_migrations WHERE app = 'sessions'")
    web, importer = containers["web"], containers["worker-imports"]
    assert [name for name, container in containers.items() if container.is_healthy()] == ["postgres"]

    start(containers, "redis")
    start(containers, "web")
    assert has_sessions()
    checked = web.run("auditplatform", "check", "--deploy", "--fail-level", "WARNING")
    assert checked.stdout == "System check identified no issues (0 silenced).\n", checked.stderr

    with httpx.Client(base_url=DOT_ENV["PUBLIC_URL"], transport=Proxy(ports["web"]), timeout=PATIENCE) as browser:
        only_https_will_do(browser)
        sign_in_and_upload(browser)
    assert s3.list_objects_v2(Bucket=BUCKET)["KeyCount"] == 1

    start(containers, "worker", "worker-imports", "worker-upkeep", "beat")
    wait_for(lambda: importer.process.poll() or Import.objects.filter(upload="").exists(), seconds=PATIENCE)
    assert list(Import.objects.values_list("state", "added")) == [("done", 3)], importer.log
    assert s3.list_objects_v2(Bucket=BUCKET)["KeyCount"] == 0
    assert [file for each in containers.values() for file in (each.root / "data").glob("uploads/*")] == []

    dispatch_goes_on_while_the_other_workers_are_stuck(containers)
    assert [name for name in site.COMMANDS if "Traceback" in containers[name].log] == []

    importer.kill()
    os.utime(importer.variables["AUDITPLATFORM_ALIVE_FILE"], (0, 0))  # Some time later.
    assert [name for name, container in containers.items() if not container.is_healthy()] == ["worker-imports"]

    web.variables["SECRET_KEY"] = ""
    web.kill()
    web.start()
    assert web.process.wait(PATIENCE) == 1
    assert web.log.splitlines()[1:] == ["- SECRET_KEY is not set. Make one with: openssl rand -hex 32"]


def start(containers, *names):
    for name in names:
        assert all(containers[needed].is_healthy() for needed in containers[name].service.get("depends_on", []))
        containers[name].start()
    for name in names:
        containers[name].wait_until_healthy()


def only_https_will_do(browser):
    plain = browser.get(f"http://{HOST}/upload?x=1")
    assert (plain.status_code, plain.headers["Location"]) == (301, f"https://{HOST}/upload?x=1")
    assert browser.get("/healthz").headers["Strict-Transport-Security"].startswith("max-age=31536000")
    assert browser.get("/healthz", headers={"Host": "other.example.org"}).status_code == 400


def sign_in_and_upload(browser):
    def submit(path, origin=DOT_ENV["PUBLIC_URL"], files=None, **fields):
        fields["csrfmiddlewaretoken"] = re.search(r'csrfmiddlewaretoken" value="(\w+)', browser.get(path).text)[1]
        return browser.post(path, data=fields, files=files, headers={"Origin": origin}).status_code

    researcher = make_researcher()
    researcher.password = PBKDF2PasswordHasher().encode(PASSWORD, "salt", iterations=1)
    researcher.save()
    sign_in = {"path": reverse("account_login"), "login": researcher.email, "password": PASSWORD}
    assert submit(**sign_in, origin="https://other.example.org") == 403
    assert submit(**sign_in) == 302
    secure = {cookie.name: cookie.secure for cookie in browser.cookies.jar}
    assert "sessionid" in secure and all(secure.values())
    stylesheet = re.search(r'href="(/static/\S+\.css)"', browser.get("/").text)[1]
    assert browser.get(stylesheet).status_code == 200

    dump = lines(row("One"), row("Two"), row("Three"))
    assert submit(reverse("upload"), files={"files": ("sums.jsonl", dump.encode())}) == 302


def dispatch_goes_on_while_the_other_workers_are_stuck(containers):
    scene = Scene(auditors=0, count=4)
    scene.start()
    variables = containers["web"].variables
    prefix = {"global_keyprefix": f"{connection.settings_dict['NAME']}:"}
    slow_jobs = {
        Upload: [rollouts_tasks.look_at_upload.s(-n) for n in range(20)],  # A second job for one id would not wait.
        Delivery: [accounts_tasks.sweep.s()] * 20,
    }

    with (
        psycopg.connect(variables["DATABASE_URL"]) as blocker,
        app.connection_for_write(variables["REDIS_URL"], transport_options=prefix) as broker,
    ):
        for model, jobs in slow_jobs.items():  # Each waits for its table for as long as we like.
            table = model._meta.db_table
            blocker.execute(f"LOCK {table}")
            for job in jobs:
                job.apply_async(connection=broker)
            assert wait_for(lambda t=table: blocker.execute(WAITING_FOR, [t]).fetchone()[0] >= 2, seconds=PATIENCE)

        auditor = make_member(scene.environment, Role.AUDITOR)
        reviews_tasks.fill_queue.apply_async([auditor.pk], connection=broker)

        assert wait_for(auditor.assignments.exists, seconds=PATIENCE), containers["worker"].log
        waiting = {queue: broker.default_channel.client.llen(queue) for queue in ("imports", "upkeep")}
        assert min(waiting.values()) >= 10, waiting
