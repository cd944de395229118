import re
import shlex

import pytest
from django.conf import settings

from auditplatform.celery import app
from auditplatform.local import postgres, site
from tests.deployment.lab import DOT_ENV
from tests.support.compose import compose_config, compose_services, dockerfile
from tests.support.corpus import CHECKOUT


@pytest.fixture(scope="module")
def services():
    return compose_services(DOT_ENV)


def test_compose_runs_what_the_launcher_runs_and_checks_the_health_of_each(services):
    commands = {name: shlex.join(service["command"]) for name, service in services.items()}

    assert f"exec {site.WEB} --bind" in commands.pop("web")
    assert commands == {
        **{name: command for name, command in site.COMMANDS.items() if name != "web"},
        "postgres": shlex.join(["postgres", *postgres.DISCREET_LOG]),
        "redis": "redis-server --save ''",
    }
    assert [name for name, service in services.items() if "healthcheck" not in service] == []


def test_only_the_web_server_has_a_port_and_only_on_loopback(services):
    ports = [(name, port["host_ip"]) for name, service in services.items() for port in service.get("ports", [])]
    assert ports == [("web", "127.0.0.1")]


def test_the_image_is_not_root(services):
    assert dockerfile("USER") == ["auditplatform"]
    assert [name for name, service in services.items() if "user" in service] == []


@pytest.mark.parametrize("name", DOT_ENV)
def test_compose_refuses_to_go_without(name):
    result = compose_config({**DOT_ENV, name: ""})
    assert result.returncode != 0
    assert f"required variable {name} is missing" in result.stderr


def test_every_setting_reaches_every_process_of_the_site():
    source = "".join(file.read_text() for file in (CHECKOUT / "auditplatform" / "settings").glob("*.py"))
    read = set(re.findall(r'environ(?:\.get\(|\[)"(\w+)"', source)) | {"SECRET_KEY", "DATABASE_URL", "REDIS_URL"}
    given = {name: f"my-{name}" for name in read - {"AUDITPLATFORM_PRODUCTION", "AUDITPLATFORM_ALIVE_FILE"}}
    assert {"S3_BUCKET", "EMAIL_URL"} < set(given)

    services = compose_services({**DOT_ENV, **given, "AUDITPLATFORM_COURSE_FOLDER": "/srv/lessons"})

    for name in site.COMMANDS:
        variables, volumes = services[name]["environment"], services[name]["volumes"]
        assert {each: variables.get(each) for each in given} == given
        [course] = [volume for volume in volumes if volume["target"] == variables["AUDITPLATFORM_COURSE_FOLDER"]]
        assert (course["source"], course["read_only"]) == ("/srv/lessons", True)


def test_every_job_goes_to_a_queue_with_a_worker_and_only_reviews_use_dispatch(services):
    app.loader.import_default_modules()
    queues = {name: app.amqp.router.route({}, name)["queue"].name for name in app.tasks}
    commands = [service["command"] for service in services.values() if "--queues" in service["command"]]

    consumed = [command[command.index("--queues") + 1] for command in commands]
    assert sorted(consumed) == sorted(settings.JOB_QUEUES) == sorted(set(queues.values()))
    assert {name.partition(".")[0] for name, queue in queues.items() if queue == "dispatch"} == {"reviews"}
    assert {queue for name, queue in queues.items() if name.startswith("rollouts.")} == {"imports"}
    assert queues["rollouts.monitoring.tasks.scan"] == "imports"
    assert queues["accounts.tasks.sweep"] == "upkeep"
