import pytest

from accounts.models import Tier
from scopes.models import Environment, EnvironmentVersion


@pytest.fixture
def environment(db):
    environment = Environment.objects.create(slug="sums", name="Sums", tier=Tier.objects.first())
    EnvironmentVersion.objects.create(environment=environment, number=1)
    return environment
