from contextlib import contextmanager

import psycopg
import pytest
from django.db import connection

from accounts.models import User

pytestmark = pytest.mark.django_db


@pytest.fixture
def visitor(client):
    client.raise_request_exception = False
    client.cookies["sessionid"] = "mustbelookedup"
    return client


@contextmanager
def every_query_raising(error):
    def fail(*_):
        with connection.wrap_database_errors:
            raise error

    with connection.execute_wrapper(fail):
        yield


@pytest.mark.parametrize("error", [psycopg.OperationalError("no server"), psycopg.errors.AdminShutdown()])
def test_while_the_database_is_away_a_page_comes_back_by_itself_and_a_form_is_not_dropped(visitor, error):
    with every_query_raising(error):
        page, form = visitor.get("/review/"), visitor.post("/review/")
        call = visitor.post("/api/v1/rollouts/", headers={"Authorization": f"Bearer {'a' * 64}"})
    assert [(one.status_code, one["Retry-After"]) for one in (page, form, call)] == [(503, "5")] * 3
    assert (page["Refresh"], form.get("Refresh")) == ("5", None)
    assert "tries again by itself" in page.text and "reload this page" in form.text
    assert "Send the same request again" in call.json()["detail"]


@pytest.mark.parametrize("error", [psycopg.errors.DeadlockDetected(), psycopg.errors.DiskFull(), User.DoesNotExist()])
def test_a_fault_that_waiting_cannot_mend_is_not_called_an_outage(visitor, error):
    with every_query_raising(error):
        page = visitor.post("/api/v1/rollouts/", headers={"Authorization": f"Bearer {'a' * 64}"})
    assert page.status_code == 500
