import pytest

from tests.rollouts.assistant.endpoint import serving


@pytest.fixture
def endpoint():
    with serving() as server:
        yield server
