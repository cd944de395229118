"""Four synthetic environments, each with its own flaws and its own exploit, and each at another stage of its life."""

from accounts.models import User
from auditplatform.demo import register, stages
from auditplatform.demo.lab import Lab
from auditplatform.demo.showcase import essays, leases, patches, pharmacy
from auditplatform.demo.showcase.auditing import audit, design
from auditplatform.simulation.team import assign
from findings.register.actions import move
from findings.register.models import State
from lifecycle.stages.actions import freeze
from rollouts.monitoring.actions import change_monitor
from scopes.actions import write_design
from scopes.models import Environment, Role

LEFT_FOR_THE_VISITOR = 4


def fill(lab: Lab) -> None:
    author = stages.simulated(lab, "Simulated researcher 4", is_researcher=True)
    for story in (_frozen, _found_in_training, _repaired, _stopped_before_training):
        story(lab, author)


def _frozen(lab: Lab, author: User) -> None:
    environment = design(lab, author, leases.EXAMPLE)
    missing, _ = audit(lab, author, environment, leases.EXAMPLE, leave=LEFT_FOR_THE_VISITOR)
    change_monitor(actor=author, monitor=environment.monitors.get(key="self_grading"), clause_key="N2")
    freeze(lab.people["researcher"], environment, "Simulated: the AI is paid for inventing the terms of a lease.")
    move(actor=author, finding=missing, state=State.FIXING, note="Simulated: every folder is being checked.")
    _invite_the_senior(lab, environment)


def _found_in_training(lab: Lab, author: User) -> None:
    environment = design(lab, author, essays.EXAMPLE)
    _pass_red_team(lab, author, environment)
    stages.sign_step(lab.people["researcher"], environment, "Simulated: I read the scope beside the others.")
    audit(lab, author, environment, essays.EXAMPLE, leave=LEFT_FOR_THE_VISITOR)
    _invite_the_senior(lab, environment)


def _repaired(lab: Lab, author: User) -> None:
    example = patches.EXAMPLE
    environment = design(lab, author, example)
    tampering, _ = audit(lab, author, environment, example)
    freeze(lab.people["researcher"], environment, "Simulated: the AI can set its own score.")
    write_design(
        actor=author,
        environment=environment,
        prompt=example.prompt,
        sandbox=example.sandbox,
        grader=patches.REPAIRED_GRADER,
    )
    register.send_made_up_scores(author, tampering, breaks=0)
    stages.add_red_teamer(environment, lab.people["red_teamer"], lab.people["researcher"])
    stages.sign_step(author, environment, "Simulated: the score can no longer be set from the submission.")


def _stopped_before_training(lab: Lab, author: User) -> None:
    environment = design(lab, author, pharmacy.EXAMPLE)
    _pass_red_team(lab, author, environment)
    audit(lab, author, environment, pharmacy.EXAMPLE)


def _pass_red_team(lab: Lab, author: User, environment: Environment) -> None:
    red_teamer = stages.simulated(lab, "Simulated red teamer 2")
    stages.pass_red_team(environment, author=author, red_teamer=red_teamer, researcher=lab.people["researcher"])


def _invite_the_senior(lab: Lab, environment: Environment) -> None:
    """To judge what the simulated senior left."""
    senior, researcher = lab.people["senior"], lab.people["researcher"]
    assign(admin=lab.admin, researcher=researcher, user=senior, environment=environment, role=Role.SENIOR)
