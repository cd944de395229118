from auditplatform.demo.lab import Lab
from auditplatform.simulation.people import add_simulated
from curriculum.course.simulated import take_lessons
from curriculum.exam.simulated import sit


def fill(lab: Lab) -> None:
    """The demo auditor is two lessons in. Of two simulated learners, one passed the exam and one failed it."""
    take_lessons(lab.people["auditor"], count=2)
    for number, mistakes in enumerate([0, 6], 1):
        learner = add_simulated(lab.admin, f"Simulated learner {number}", lab.people["auditor"].tier, lab.vendor)
        take_lessons(learner)
        sit(learner, "practice")
        sit(learner, "exam", mistakes=mistakes)
