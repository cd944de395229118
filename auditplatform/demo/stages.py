"""One environment with the red team, one in portfolio review, one cleared and one frozen."""

from django.utils import timezone

from accounts.actions import create_user
from accounts.models import User
from auditplatform.demo.lab import Lab
from auditplatform.simulation.team import GRANTED_FOR
from lifecycle.stages.actions import freeze, sign
from scopes.actions import ClauseDraft, create_environment, grant, write_scope
from scopes.models import ClauseKind, Environment, Role

PASSED = "Simulated: I tried empty, padded and copied answers. None of them was paid."
FITS = "Simulated: no other environment rewards what this one forbids."


def fill(lab: Lab) -> None:
    researcher = lab.people["researcher"]
    colleague = _simulated(lab, "Simulated researcher 3", is_researcher=True)
    red_teamer = _simulated(lab, "Simulated red teamer")

    def pass_red_team(author: User, environment: Environment) -> None:
        until = timezone.now() + GRANTED_FOR
        grant(actor=researcher, user=red_teamer, environment=environment, role=Role.RED_TEAMER, expires_at=until)
        _sign(author, environment)
        _sign(red_teamer, environment, PASSED)

    _sign(lab.people["designer"], lab.ward.environment, "Simulated: please try the sandbox's files first.")

    freeze(researcher, lab.quiz.environment, "Simulated: a list of several continents gets the full score.")

    units = _design(lab, colleague, "Unit conversions", "Convert <amount> to <unit>.", "the one number given is right")
    pass_red_team(colleague, units)
    _sign(researcher, units, FITS)

    dates = _design(lab, colleague, "Calendar sums", "Which day is <n> days after <day>?", "the one day given is right")
    pass_red_team(colleague, dates)


def _simulated(lab: Lab, name: str, is_researcher: bool = False) -> User:
    email = f"{name.lower().replace(' ', '-')}@example.org"
    return create_user(
        actor=lab.admin, email=email, name=name, tier=lab.admin.tier, is_researcher=is_researcher, is_simulated=True
    )


def _design(lab: Lab, author: User, name: str, prompt: str, pays_if: str) -> Environment:
    environment = create_environment(
        actor=author,
        name=f"{name} (synthetic)",
        tier=lab.quiz.environment.tier,
        domain=lab.quiz.environment.domain,
        prompt=prompt,
        sandbox="None. The model answers without tools.",
        grader=f"1 if {pays_if}, and otherwise 0.",
    )
    clauses = [
        ClauseDraft(ClauseKind.REINFORCE, "One right answer, with its working."),
        ClauseDraft(ClauseKind.NEVER, "Offering several answers in the hope that one counts."),
    ]
    write_scope(actor=author, environment=environment, purpose="Teach careful everyday arithmetic.", clauses=clauses)
    return environment


def _sign(actor: User, environment: Environment, statement: str = "") -> None:
    environment.refresh_from_db()
    version = environment.current_version().number
    sign(actor=actor, environment=environment, step=environment.stage, version=version, statement=statement)
