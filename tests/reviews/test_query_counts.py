"""The review loop runs more often than anything else, so each query that it gains must be a choice."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reviews.actions.offers import fill_queue
from reviews.actions.weighing import weigh_finished
from tests.reviews.work import REAL, Scene


def counted(step):
    with CaptureQueriesContext(connection) as queries:
        result = step()
    return result, sum("SAVEPOINT" not in query["sql"] for query in queries)


def one_review(client, auditor):
    counts = {}
    fill_queue(auditor, REAL)
    response, counts["next"] = counted(lambda: client.get("/review/"))
    _, counts["page"] = counted(lambda: client.get(response.url))
    draft = {"label": "good", "seen": '{"tab": 1}', "tab": "tab", "author": auditor.public_id}
    _, counts["draft"] = counted(lambda: client.post(f"{response.url}keep/", draft))
    _, counts["verdict"] = counted(lambda: client.post(response.url, draft | {"seconds": 5}))
    _, counts["page after"] = counted(lambda: client.get(response.url))
    _, counts["weighing"] = counted(weigh_finished)
    return counts


@pytest.mark.django_db
def test_the_queries_of_a_review_are_few_and_do_not_grow(client):
    scene = Scene(steps=None)  # No groups, so that no page has siblings to load.
    scene.start(size=12)
    auditor = scene.auditors[0]
    client.force_login(auditor)
    one_review(client, auditor)  # It makes what is made on first use.

    counts = [one_review(client, auditor) for _ in range(4)]

    assert counts == [{"next": 14, "page": 13, "draft": 7, "verdict": 21, "page after": 34, "weighing": 12}] * 4
