from reviews.actions.concerns import remind_of_concerns
from reviews.escalations.actions import deadlines, endings


def sweep() -> None:
    deadlines.climb_overdue()
    deadlines.announce_new()
    deadlines.remind()
    remind_of_concerns()
    endings.tell_due_endings()
