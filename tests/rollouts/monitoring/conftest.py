import pytest

from tests.cast import make_researcher


@pytest.fixture
def researcher(db):
    return make_researcher()
