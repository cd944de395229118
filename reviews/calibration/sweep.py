from reviews.calibration.actions import feedback, pauses


def sweep() -> None:
    pauses.lift_unfounded_pauses()
    feedback.issue_due()
    feedback.pass_on_disputes()
    feedback.close_disputes()
