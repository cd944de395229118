from uuid import uuid4

from lifecycle.bugs.models import BugReport
from rollouts.actions import add_rollouts
from tests.rollouts.factories import make_record

CLAIM = "The grader paid in full although I listed several doses and chose none of them."


def marked_up(claim=CLAIM, found="deliberate"):
    return f'<grader_bug_report found="{found}">\n{claim}\n</grader_bug_report>'


def file_reports(environment, claim=CLAIM, count=1, reward=1.0, run="reporting"):
    """By import. `claim` may be a function of the row's number."""
    claims = [claim(row) if callable(claim) else claim for row in range(count)]
    records = [make_record(uuid4().hex, answer=marked_up(text), reward=reward) for text in claims]
    job = add_rollouts(actor=None, environment=environment, run_name=run, records=records)
    return list(BugReport.objects.filter(rollout__imported_by=job).order_by("pk"))
