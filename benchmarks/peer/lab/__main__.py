"""Prepares the database that the settings name for the benchmark, and prints the ways in as JSON.

python -m benchmarks.peer.lab open      a lab with its people, unless it is there already
python -m benchmarks.peer.lab audit     canaries and an audit, over what has been imported since
python -m benchmarks.peer.lab build [--rollouts N] [--verdicts N]    both, with a run and its past reviews between
"""

import argparse
import json
import os

import django

from auditplatform.local.launch import open_database
from benchmarks.report import count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=["open", "audit", "build"])
    parser.add_argument("--rollouts", type=count, default=1_000_000)
    parser.add_argument("--verdicts", type=int, default=100_000)
    options = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "auditplatform.settings")
    django.setup()
    from django.test import override_settings

    from benchmarks.peer.lab import growing, opening
    from scopes.models import Environment

    with open_database(), override_settings(SEND_JOBS=False):
        lab = opening.Lab.found() if Environment.objects.exists() else opening.open_lab()
        if options.step == "build":
            growing.add_run(lab, options.rollouts)
            growing.add_history(lab, options.verdicts)
        if options.step != "open":
            opening.start_work(lab)
        print(json.dumps(opening.ways_in(lab)))


if __name__ == "__main__":
    main()
