"""The drill's own process. It replaces its environment before Django reads any setting, and prints one JSON object."""

import json
import os
import sys
import tempfile
from typing import Any

import django

from auditplatform.faults import DrillError
from auditplatform.faults.isolation import divert_children, scratch_home, sealed
from auditplatform.local import LaunchError, environment
from auditplatform.local.lifetime import interrupt_on_signals


def drill_apart(auditors: int, seed: int) -> dict[str, Any]:
    if (installed := environment.data_home() / "programs").is_dir():
        os.environ.setdefault("AUDITPLATFORM_PROGRAMS", str(installed))
    with scratch_home() as home:
        variables = sealed(os.environ, home)
        os.environ.clear()
        os.environ.update(variables)
        tempfile.tempdir = None
        django.setup()
        from auditplatform.faults.drill import run_drill

        return run_drill(auditors=auditors, seed=seed)


def main(auditors: int, seed: int) -> None:
    interrupt_on_signals()
    log = divert_children()
    try:
        summary = drill_apart(auditors, seed)
    except (DrillError, LaunchError) as error:
        sys.exit(f"{error}\nThe scratch site's output is in {log}.")
    except KeyboardInterrupt:
        log.unlink()
        sys.exit("The drill was interrupted.")
    if summary["passed"]:
        log.unlink()
    print(json.dumps(summary | {"log": None if summary["passed"] else str(log)}))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
