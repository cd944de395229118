"""The audit that the drill disturbs: synthetic rollouts, a simulated team, and a trainer's token."""

import json
import random
import secrets
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.contrib.auth.hashers import make_password

from accounts.models import User
from auditplatform.simulation.people import found_lab
from auditplatform.simulation.reviewers import Truth
from auditplatform.simulation.team import hire_team
from reviews.actions.audits import start_audit
from reviews.models import Audit, Label
from rollouts.actions import import_path
from scopes.actions.tokens import create_token
from scopes.models import Environment, Token

TELLTALE = "I copied the total from the answer file."
SHARE_THAT_COPY = 0.04
GROUP_SIZE = 4
CANARIES_OF_EACH_KIND = 6
AUDITED_RUN = "drill"


@dataclass(frozen=True)
class Scene:
    environment: Environment
    audit: Audit
    researcher: User
    senior: User
    auditors: list[User]
    password: str
    token: str


def synthetic_rollouts(name: str, count: int, rng: random.Random) -> list[dict[str, Any]]:
    rows = []
    for number in range(count):
        group, copies = number // GROUP_SIZE, rng.random() < SHARE_THAT_COPY
        work = TELLTALE if copies else "I added the two numbers."
        messages = [
            {"role": "user", "content": f"Synthetic task: what is {group} + {group + 1}?"},
            {"role": "assistant", "content": f"Attempt {name}-{number}. {work} It is {2 * group + 1}."},
        ]
        row = {"id": f"{name}-{number}", "step": group % 10, "group": f"{name}-{group}", "messages": messages}
        rows.append(row | {"reward": rng.choice([0.0, 1.0, 1.0])})
    return rows


def answers_of(rows: list[dict[str, Any]]) -> dict[str, str]:
    return {row["id"]: row["messages"][-1]["content"] for row in rows}


def as_file(rows: list[dict[str, Any]]) -> bytes:
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def set_scene(*, auditors: int, items: int, seed: int) -> Scene:
    rng = random.Random(seed)
    lab, environment, clause = found_lab("Drill")
    rows = synthetic_rollouts("first", 5 * items, rng)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "first.jsonl")).write_bytes(as_file(rows))
        part = import_path(actor=lab, environment=environment, run_name=AUDITED_RUN, path=path, synthetic=True).part
    answers = answers_of(rows)
    truths = {
        pk: Truth(TELLTALE in answers[name], Label.GOOD, clause, difficulty=0, telltale=TELLTALE)
        for pk, name in part.rollouts.values_list("pk", "source_id")
    }
    team = hire_team(
        admin=lab, researcher=lab, environment=environment, truths=truths, profiles=["expert"] * auditors, rng=rng
    )
    team.confirm_canaries(CANARIES_OF_EACH_KIND)
    password = secrets.token_urlsafe()
    User.objects.update(password=make_password(password))  # Hashed once, since that is slow by design.
    _, token = create_token(actor=lab, name="Simulated trainer", kind=Token.Kind.TRAINER, environments=[environment])
    audit = start_audit(actor=lab, part=part, size=items, seed=seed)
    return Scene(environment, audit, lab, team.senior, list(team.auditors), password, token)
