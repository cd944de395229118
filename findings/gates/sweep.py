from django.db import transaction

from findings.gates import news
from findings.gates.access import waiting_gates
from findings.gates.answers import catch_up, lock
from rollouts.models import RunPart


def sweep() -> None:
    """Moves gates on while their trainers are not asking, and announces what reviewers have found."""
    news.announce_escapes()
    news.announce_exploits()
    for part in RunPart.objects.filter(pk__in=waiting_gates().values("part")):
        with transaction.atomic():
            lock(part)
            catch_up(part)
