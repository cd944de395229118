from django.utils import timezone

from reviews.hours.rates import rate_of
from reviews.models import Concern
from reviews.models.hours import Duty, Stint


def credit_concern(concern: Concern) -> None:
    """In the transaction that answers it. An upheld one goes on its author's hours and their vendor's statement."""
    if concern.upheld:
        author, day = concern.author, timezone.localdate()
        line = {"user": author, "organisation_id": author.organisation_id, "day": day, "duty": Duty.CONCERN}
        Stint.objects.get_or_create(concern=concern, defaults=line | {"rate": rate_of(author, Duty.CONCERN, day)})
