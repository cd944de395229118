import pytest

from tests.cast import make_environment


@pytest.fixture
def environment(db):
    return make_environment()
