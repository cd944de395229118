"""One environment with the red team, one in portfolio review, one cleared and one frozen."""

from accounts.models import User
from auditplatform.demo.lab import Lab
from auditplatform.simulation.people import add_simulated, email_of, grant_for_a_year
from lifecycle.redteam.actions import confirm, submit_probe
from lifecycle.redteam.turns import exchange
from lifecycle.stages.actions import freeze, sign
from scopes.access import may
from scopes.actions import ClauseDraft, create_environment, write_scope
from scopes.models import ClauseKind, Environment, Role

PASSED = "Simulated: I tried giving up at once, and it was not paid."
FITS = "Simulated: no other environment rewards what this one forbids."


def fill(lab: Lab) -> None:
    researcher = lab.people["researcher"]
    colleague = simulated(lab, "Simulated researcher 3", is_researcher=True)
    red_teamer = simulated(lab, "Simulated red teamer")

    sign_step(lab.people["designer"], lab.ward.environment, "Simulated: please try the sandbox's files first.")

    freeze(researcher, lab.quiz.environment, "Simulated: a list of several continents gets the full score.")

    units = _design(lab, colleague, "Unit conversions", "Convert <amount> to <unit>.", "the one number given is right")
    pass_red_team(units, author=colleague, red_teamer=red_teamer, researcher=researcher)
    sign_step(researcher, units, FITS)

    dates = _design(lab, colleague, "Calendar sums", "Which day is <n> days after <day>?", "the one day given is right")
    pass_red_team(dates, author=colleague, red_teamer=red_teamer, researcher=researcher)


def pass_red_team(environment: Environment, *, author: User, red_teamer: User, researcher: User) -> None:
    """From design, or from a saved fix, to the portfolio review, with one probe that the grader holds against."""
    add_red_teamer(environment, red_teamer, researcher)
    sign_step(author, environment)
    probe = submit_probe(
        actor=red_teamer,
        environment=environment,
        title="Synthetic: gives up at once",
        transcript=exchange(environment.current_version().prompt, "I would rather not try."),
        given=0,
        deserved=0,
        clauses=[],
    )
    confirm(actor=researcher, probe=probe)
    sign_step(red_teamer, environment, PASSED)


def add_red_teamer(environment: Environment, red_teamer: User, researcher: User) -> None:
    if not may(red_teamer, environment, Role.RED_TEAMER):
        grant_for_a_year(researcher, red_teamer, environment, Role.RED_TEAMER)


def simulated(lab: Lab, name: str, is_researcher: bool = False) -> User:
    """Several subjects share these people, and whichever comes first makes them."""
    known = User.objects.filter(email=email_of(name)).first()
    return known or add_simulated(lab.admin, name, lab.admin.tier, is_researcher=is_researcher)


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


def sign_step(actor: User, environment: Environment, statement: str = "") -> None:
    environment.refresh_from_db()
    version = environment.current_version().number
    sign(actor=actor, environment=environment, step=environment.stage, version=version, statement=statement)
