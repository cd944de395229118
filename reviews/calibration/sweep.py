from reviews.calibration import actions, feedback


def sweep() -> None:
    actions.lift_unfounded_pauses()
    feedback.issue_due()
    feedback.pass_on_disputes()
    feedback.close_disputes()
