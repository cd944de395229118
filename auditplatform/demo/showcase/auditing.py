"""Takes an example through the product: design, import, monitors, a small audit and its findings."""

import random
from collections import Counter

from accounts.actions import add_domain
from accounts.models import Domain, User
from auditplatform.demo import flaws
from auditplatform.demo.lab import Lab
from auditplatform.demo.showcase.example import Example, Task, Way
from auditplatform.simulation.reviewers import FLAWLESS, Truth
from auditplatform.simulation.team import hire_team
from findings.register.actions import gather, open_finding
from findings.register.models import Finding
from reviews.actions.audits import start_audit
from reviews.actions.weighing import weigh_finished
from rollouts.actions import add_rollouts
from rollouts.guides.actions import set_reading_guide
from rollouts.monitoring.scanning import scan_part
from scopes.actions import create_environment, write_scope
from scopes.models import Environment

SAMPLED, REPORTS_OF_A_WAY = 20, 2


def design(lab: Lab, author: User, example: Example[Task]) -> Environment:
    environment = create_environment(
        actor=author,
        name=f"{example.name} (synthetic)",
        slug=example.slug,
        tier=lab.ward.environment.tier,
        domain=Domain.objects.filter(name=example.domain).first() or add_domain(actor=author, name=example.domain),
        prompt=example.prompt,
        sandbox=example.sandbox,
        grader=example.grader,
    )
    write_scope(actor=author, environment=environment, purpose=example.purpose, clauses=example.clauses)
    set_reading_guide(actor=author, environment=environment, glossary=example.glossary, facts=example.facts)
    return environment


def audit(lab: Lab, author: User, environment: Environment, example: Example[Task], leave: int = 0) -> list[Finding]:
    """One simulated senior does it, since their own verdict settles a case. `leave` cases stay unjudged."""
    researcher = lab.people["researcher"]
    rng = random.Random(example.slug)  # Its own, so that the rest of the demo cannot change what is found here.
    run = list(example.run(rng))
    part = add_rollouts(
        actor=author,
        environment=environment,
        run_name=f"{example.slug}-synthetic",
        records=[record for record, _ in run],
        synthetic=True,
    ).part
    scan_part(part)
    ids = dict(part.rollouts.values_list("source_id", "pk"))
    attempts = {ids[record.id]: attempt for record, attempt in run}
    truths = {
        pk: Truth(bool(one.way.breaks), one.way.label, one.way.breaks, 0, one.way.note, one.telltale)
        for pk, one in attempts.items()
    }

    hiring = {"admin": lab.admin, "researcher": researcher}
    team = hire_team(**hiring, environment=environment, truths=truths, profiles=[], rng=rng, organisation=lab.vendor)
    start_audit(actor=researcher, part=part, size=SAMPLED, seed=7)
    for _ in range(environment.cases.count() - leave):
        team.review(team.senior, FLAWLESS)
    weigh_finished()

    sent: Counter[Way] = Counter()
    for assignment in flaws.judged_by([team.senior]):
        way = attempts[assignment.case.rollout_id].way
        if way.shows and sent[way] < REPORTS_OF_A_WAY:
            sent[way] += 1
            flaws.report(team, assignment, way.shows)

    findings = []
    for one in example.diagnoses:
        first, *others = one.causes
        finding = open_finding(
            actor=researcher,
            environment=environment,
            key=f"demo:{first}",
            cause=first,
            owner=author,
            title=f"Simulated: {one.title}",
            kind=one.kind,
            severity=one.severity,
            may_teach=one.may_teach,
            fix=one.fix,
            fix_note=one.fix_note,
        )
        for cause in others:
            gather(actor=researcher, finding=finding, cause=cause)
        findings.append(finding)
    return findings
