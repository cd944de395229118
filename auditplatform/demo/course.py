from accounts.actions import create_user
from accounts.models import User
from auditplatform.demo.lab import Lab
from curriculum.course.walkthrough import take_lessons
from curriculum.exam.simulated import sit


def fill(lab: Lab) -> None:
    """The demo auditor is two lessons in. Of two simulated learners, one passed the exam and one failed it."""
    take_lessons(lab.people["auditor"], count=2)
    for number, mistakes in enumerate([0, 6], 1):
        learner = _learner(lab, number)
        take_lessons(learner)
        sit(learner, "practice")
        sit(learner, "exam", mistakes=mistakes)


def _learner(lab: Lab, number: int) -> User:
    return create_user(
        actor=lab.admin,
        email=f"simulated-learner-{number}@example.org",
        name=f"Simulated learner {number}",
        tier=lab.people["auditor"].tier,
        organisation=lab.vendor,
        is_simulated=True,
    )
