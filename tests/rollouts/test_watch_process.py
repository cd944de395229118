import os
import signal
import subprocess
import sys

from django.db import connection

from auditplatform.local.environment import IMPORT_ROOT, database_url, with_database
from rollouts.models import Rollout
from tests.rollouts.files import lines, row, write


def test_the_real_command_reports_as_it_goes_and_ends_quietly_on_ctrl_c(transactional_db, tmp_path):
    write(tmp_path / "out/1.jsonl", lines(row(step=1)))
    command = [sys.executable, "manage.py", "import_rollouts", tmp_path / "out", "--watch"]
    command += ["--environment", "sums", "--run", "live"]
    variables = os.environ | {"DATABASE_URL": with_database(database_url(), connection.settings_dict["NAME"])}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=variables, cwd=IMPORT_ROOT, **pipes) as process:
        try:
            assert process.stdout.readline().startswith("Watching ")
            assert process.stdout.readline() == "Added 1 rollout, up to step 1.\n"
            process.send_signal(signal.SIGINT)
            output, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, "Stopped watching" in output, "Traceback" in errors) == (0, True, False)
    assert Rollout.objects.count() == 1
