import threading

import pytest

from auditplatform_client import Client
from scopes.actions.tokens import create_token
from tests.cast import make_environment, make_researcher
from tests.client.stub import Stub


@pytest.fixture
def stub():
    with Stub() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.is_answering.set()
        server.shutdown()


@pytest.fixture
def connect(tmp_path):
    """Clients that share a spool."""
    made = []

    def make(url, token="abc123", **options):
        options = {"run": "live", "environment": "sums", "spool": tmp_path / "spool", "poll_seconds": 0.02, **options}
        made.append(Client(url, token, **options))
        return made[-1]

    yield make
    for client in made:
        client.close(0)
    for thread in threading.enumerate():
        if thread.name == "auditplatform-client":
            thread.join(1)


@pytest.fixture
def researcher(transactional_db):
    return make_researcher()


@pytest.fixture
def environment(transactional_db):
    return make_environment()


@pytest.fixture
def token(researcher, environment):
    return create_token(actor=researcher, name="A trainer", kind="trainer", environments=[environment])[1]
