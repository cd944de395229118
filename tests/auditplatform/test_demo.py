import pytest

from accounts.models import User, Webhook
from auditplatform.demo import populate
from reviews.canaries.doubts import outdated_canaries
from reviews.models import Assignment, FlawReport, Pause, Verdict
from rollouts.models import Run
from tests.auditplatform import demo_checks


@pytest.mark.django_db
def test_every_flaw_can_be_found_and_every_role_has_work_and_no_empty_page(client):
    accounts = populate()
    verdicts = Verdict.objects.count()
    assert populate() == accounts
    assert Verdict.objects.count() == verdicts
    assert [run.name for run in Run.objects.filter(is_synthetic=False)] == ["smollm2-grpo"]
    assert not Verdict.objects.exclude(reason__startswith="Simulated").exists()
    assert Pause.objects.get().auditor.is_simulated
    kinds = list(FlawReport.objects.values_list("kind", flat=True))
    assert (kinds.count("escape"), {"leak", "too_lenient", "too_strict"} - set(kinds)) == (1, set())
    assert not FlawReport.objects.exclude(note__startswith="Simulated").exists()
    assert list(outdated_canaries()) == []  # The first sweep would take these out of service.
    given = Assignment.objects.filter(state=Assignment.State.DONE, canary=None, decisive=False)
    assert given.filter(unchecked=True).count() < given.count() / 20
    assert Webhook.objects.get().is_example
    assert Webhook.objects.get().deliveries.exists()

    client.force_login(User.objects.get(email="researcher@example.org"))
    assert "smollm2-grpo" in [part.run.name for part in client.get("/").context["parts"]]
    demo_checks.each_kind_of_flaw_has_a_finding_with_evidence(client)
    demo_checks.each_exploit_is_flagged_judged_and_quoted(client)
    demo_checks.the_portfolio_is_varied()

    faults = []
    for account in accounts:
        client.force_login(User.objects.get(email=account["email"]))
        home = client.get("/")
        if not any(step.url for step in home.context["steps"]):
            faults.append((account["role"], "nothing to do"))
        for link in home.context["navigation"]:
            page = client.get(link["url"], follow=True)
            if page.status_code != 200 or 'class="empty"' in page.text:
                faults.append((account["role"], link["label"], page.status_code))
    assert faults == []
