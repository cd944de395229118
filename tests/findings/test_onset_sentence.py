import pytest
from django.urls import reverse

from tests.cast import make_environment, make_researcher
from tests.findings.runs import audit_with, make_part

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(("steps", "names_a_window"), [(1, False), (10, True)])
def test_a_window_is_named_only_if_the_run_has_several(client, steps, names_a_window):
    researcher = make_researcher()
    audit = audit_with(researcher, make_part(make_environment(), "run", steps=steps), lambda step, i: ["N1"])
    client.force_login(researcher)

    page = client.get(reverse("audit", args=[audit.public_id])).text

    assert "It began at or before step 1" in page
    assert ("was clearly above 5% by" in page) == names_a_window
