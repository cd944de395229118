"""The whole drill, in the home that the settings name. Only `__main__` calls it, once that is a scratch one."""

import random
import sys
import time
from typing import Any

from django.db import connection

from auditplatform.faults import DrillError, checks
from auditplatform.faults.ledger import Kind
from auditplatform.faults.scene import Scene, set_scene
from auditplatform.faults.stack import FAULTS, Stack
from auditplatform.faults.striking import Striker
from auditplatform.faults.team import Team
from auditplatform.local.launch import open_database
from auditplatform.local.site import claim_port, running_site
from rollouts.models import Rollout

ITEMS_PER_AUDITOR = 10
FEWEST_ITEMS = 40
OUTAGE_SECONDS = (3, 6)
CALM_SECONDS = 8
SIGN_IN_SECONDS = 300
# With no progress for this long, the rest is stuck. A lost job is taken up again within 40 seconds.
STUCK_SECONDS = 120


def run_drill(*, auditors: int, seed: int) -> dict[str, Any]:
    began, items = time.monotonic(), max(FEWEST_ITEMS, ITEMS_PER_AUDITOR * auditors)
    _say("Starting a scratch site.")
    with claim_port(0) as listener, open_database() as services:
        _require_durability()
        scene = set_scene(auditors=auditors, items=items, seed=seed)
        last_rollout = Rollout.objects.latest("pk").pk
        with running_site(listener) as site:
            stack, team = Stack(services, site), Team(scene, site.url, seed)
            striker = Striker(stack, team)
            struck: list[dict[str, Any]] = []
            try:
                _disturb(striker, struck, random.Random(seed))
                _let_it_finish(striker, scene)
            except DrillError as error:
                team.ledger.mishaps.append(str(error))
            finally:
                team.pace.stop()
            striker.wait_until(team.is_gone, STUCK_SECONDS)
        ledger = team.ledger
        problems = {
            "faults_met_work": checks.strikes(struck, [fault.name for fault in FAULTS]),
            "verdicts_kept": checks.judgements(ledger),
            "rollouts_kept": checks.rollouts(ledger, after=last_rollout),
            "nothing_stuck": checks.outstanding(),
            "audit_finished": checks.unsettled(scene.audit),
            "people_could_work": list(dict.fromkeys(ledger.mishaps)),
        }
        return {
            "simulated": True,
            "passed": not any(problems.values()),
            "seed": seed,
            "auditors": auditors,
            "items": scene.audit.items.count(),
            "seconds": round(time.monotonic() - began),
            "faults": struck,
            "acknowledged": {kind: len(ledger.acknowledged(kind)) for kind in Kind},
            "sent_again": {kind: sum(one.kind == kind and one.sendings > 1 for one in ledger.entries) for kind in Kind},
            "setbacks": dict(ledger.setbacks),
            "problems": problems,
        }


def _require_durability() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT current_setting('fsync'), current_setting('synchronous_commit')")
        if cursor.fetchone() != ("on", "on"):
            raise DrillError("PostgreSQL must run with fsync and synchronous_commit on.")


def _disturb(striker: Striker, struck: list[dict[str, Any]], rng: random.Random) -> None:
    team = striker.team
    _say("The team is signing in.")
    team.start()
    striker.wait_until(lambda: team.is_ready() or team.ledger.mishaps, SIGN_IN_SECONDS)
    if team.ledger.mishaps or not team.is_ready():
        raise DrillError("The team could not get to work, even before the first fault.")
    team.pace.allow_one_each()
    for fault in rng.sample(FAULTS, len(FAULTS)):
        striker.rest(CALM_SECONDS)
        struck.append(striker.strike(fault, rng.uniform(*OUTAGE_SECONDS)))
        _say(f"{fault.name}, and back.")


def _let_it_finish(striker: Striker, scene: Scene) -> None:
    """From here the drill only watches, for as long as anything moves."""
    _say("Waiting for the audit to finish.")
    striker.team.is_training = False
    striker.team.pace.end_rationing()
    seen, moved_at = set(), time.monotonic()
    while time.monotonic() < moved_at + STUCK_SECONDS:
        if not (left := (*checks.unsettled(scene.audit), *checks.outstanding())):
            return
        if left not in seen:
            seen.add(left)
            moved_at = time.monotonic()
        striker.rest(2)


def _say(words: str) -> None:
    print(words, file=sys.stderr, flush=True)
