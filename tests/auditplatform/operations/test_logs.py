import json
import logging
from uuid import uuid4

import pytest
from celery import shared_task
from django.db import connection
from django.test import Client
from django.urls import path

from auditplatform import urls

# Made at run time, as a transcript is: the log does show strings that are written in the code.
sentinel = f"sentinel{uuid4().hex}"
FAULTS = {
    "message": lambda: int(sentinel),
    "parameter": lambda: connection.cursor().execute("SELECT %s::int", [sentinel]),
    "detail": lambda: connection.cursor().execute(
        "INSERT INTO accounts_tier (public_id, created_at, rank, name) VALUES (NULL, now(), 9, %s)", [sentinel]
    ),
}


def crash(request, fault, secret):
    FAULTS[fault]()


crash.login_required = False
urlpatterns = [path("crash/<fault>/<secret>/", crash), *urls.urlpatterns]


@shared_task
def failing_job(text):
    raise ValueError(text)


@pytest.fixture
def logged(tmp_path):
    """What the site's own handler writes."""
    handler = next(each for each in logging.getLogger().handlers if each.name == "stderr")
    file = tmp_path / "log"

    def lines():
        assert sentinel not in file.read_text()
        return [json.loads(line) for line in file.read_text().splitlines()]

    with file.open("w") as stream:
        before, handler.stream = handler.stream, stream
        yield lines
        handler.stream = before


@pytest.mark.urls(__name__)
@pytest.mark.parametrize(("fault", "sqlstate"), [("message", None), ("parameter", "22P02"), ("detail", "23502")])
def test_a_crash_is_logged_with_its_place_and_none_of_its_text(db, logged, caplog, fault, sqlstate):
    response = Client(raise_request_exception=False).get(f"/crash/{fault}/{sentinel}/?q={sentinel}")

    assert sentinel in str(response.exc_info[1])
    assert sentinel in caplog.text  # As a plain formatter would have it.
    [line] = logged()
    assert (line["status"], line["method"], line["route"]) == (500, "GET", "/crash/<fault>/<secret>/")
    assert line["errors"][-1].get("sqlstate") == sqlstate
    assert any(place.endswith(" crash") for place in line["errors"][0]["stack"])


def test_a_refused_request_is_logged_without_its_link_or_host(db, logged, caplog):
    Client(enforce_csrf_checks=True).post(f"/accounts/join/{sentinel}/")
    Client().get("/healthz", headers={"Host": sentinel})

    assert [sentinel in record.getMessage() for record in caplog.records] == [True, True]
    assert [line["status"] for line in logged()] == [403, 400]


def test_a_failed_job_is_named_without_its_arguments_or_message(logged, caplog):
    job = failing_job.apply([sentinel])

    assert sentinel in caplog.text
    [line] = logged()
    assert (line["job"], line["errors"][0]["type"]) == (failing_job.name, "builtins.ValueError")
    assert line["message"] == f"Task {failing_job.name}[{job.id}] raised unexpected: [withheld]"


def test_only_the_programs_own_words_numbers_and_ids_are_shown(logged):
    log, public_id = logging.getLogger("any.library"), uuid4()
    log.warning("Import %s stopped at row %d: %s, %s", public_id, 7, sentinel, KeyError(sentinel))
    log.warning(f"Put together beforehand: {sentinel} %d", 1)
    log.warning({"text": sentinel}, extra={"body": sentinel}, stack_info=True)

    assert [line["message"] for line in logged()] == [
        f"Import {public_id} stopped at row 7: [withheld], KeyError",
        "[withheld]",
        "[withheld]",
    ]
