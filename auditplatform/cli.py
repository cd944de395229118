"""`auditplatform` and `manage.py`: Django's commands, each with the services it needs running around it."""

import os
import signal
import sys
import warnings
from contextlib import AbstractContextManager, nullcontext

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands
from django.core.management.base import CommandParser, handle_default_options

from auditplatform.local import LaunchError
from auditplatform.local.launch import open_database
from auditplatform.local.lifetime import interrupt_on_signals
from auditplatform.local.services import running_services

NEED_NOTHING = {
    "check_course",
    "check",
    "collectstatic",
    "diffsettings",
    "findstatic",
    "makemigrations",
    "spectacular",
    "startapp",
}
# The first two claim their port before they start anything, and the drill must never open the real database.
START_THEIR_OWN = {"demo", "serve", "drill_faults"}
# These must find the database as it is.
NEED_NO_MIGRATING = {"backup", "dbshell", "migrate", "restore", "showmigrations", "sqlmigrate"}


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "auditplatform.settings")
    command, *arguments = sys.argv[1:] or ["help"]
    if command == "demo":
        os.environ["AUDITPLATFORM_DEMO"] = "1"
    if command == "makemigrations":
        # It looks at the database if one happens to be up, and does its job without.
        warnings.filterwarnings("ignore", "Got an error checking a consistent migration history")
    interrupt_on_signals()
    try:
        _set_up_django(arguments)
        with _services_for(command, arguments):
            execute_from_command_line(sys.argv)
    except LaunchError as error:
        sys.exit(str(error))
    except KeyboardInterrupt as interruption:
        sys.exit(128 + (interruption.args or [signal.SIGINT])[0])


def _set_up_django(arguments: list[str]) -> None:
    parser = CommandParser(add_help=False, allow_abbrev=False, called_from_command_line=True)
    parser.add_argument("--settings")
    parser.add_argument("--pythonpath")
    handle_default_options(parser.parse_known_args(arguments)[0])
    try:
        django.setup()
    except ImproperlyConfigured as error:
        raise LaunchError(str(error)) from error


def _services_for(command: str, arguments: list[str]) -> AbstractContextManager[object]:
    only_informs = command not in get_commands() or {"-h", "--help", "--version"} & set(arguments)
    only_reads_files = command == "import_rollouts" and "--dry-run" in arguments
    # A saved mapping is in the database.
    only_reads_files = only_reads_files and not any(each.startswith("--ma") for each in arguments)
    if only_informs or only_reads_files or command in NEED_NOTHING | START_THEIR_OWN:
        return nullcontext()
    if command == "simulate_audit":  # It makes a scratch database, and leaves the real one alone.
        return running_services()
    return open_database(migrate=command not in NEED_NO_MIGRATING)
