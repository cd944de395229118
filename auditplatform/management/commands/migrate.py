from typing import Any

from django.core.management.commands import migrate

from auditplatform.local.migrating import QuickExecutor


class Command(migrate.Command):
    def handle(self, *args: Any, **options: Any) -> None:
        # Django's command has no other way to be given an executor.
        vars(migrate)["MigrationExecutor"] = QuickExecutor
        super().handle(*args, **options)
