"""Writes this version's fixture: `python -m tests.releases.make`. It takes as long as filling the demo."""

import os
import shutil
import sys

import django

if __name__ == "__main__":
    # The tests' own secret key signs the trail, so that a test can verify it.
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    os.environ.setdefault("AUDITPLATFORM_PROGRAMS", f"{sys.prefix}/programs")
    django.setup()

    from django.core.management import call_command

    from auditplatform.local import environment
    from auditplatform.local.services import running_services
    from tests.releases.database import empty_database
    from tests.releases.filling import fill
    from tests.releases.saving import save

    try:
        with running_services(), empty_database():
            call_command("migrate", verbosity=0)
            fill()
            print(save())
    finally:
        shutil.rmtree(environment.data_home(), ignore_errors=True)
