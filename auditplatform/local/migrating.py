"""Migrations in a fraction of Django's time, with the same SQL.

After each operation Django rebuilds the class of every model that is related, however distantly, to the one that
changed. Here all are related, through the user, so nine tenths of a first start would go on that.
"""

from functools import partial

from django.db import migrations
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.operations.base import Operation
from django.db.migrations.state import ProjectState
from django.db.migrations.utils import field_is_referenced
from pgtrigger.migrations import AddTrigger, RemoveTrigger

# These change nothing that another table's SQL depends on. RunPython rebuilds every class for itself.
SELF_CONTAINED = (
    migrations.AddConstraint,
    migrations.AddField,
    migrations.AddIndex,
    migrations.AlterModelOptions,
    migrations.AlterUniqueTogether,
    migrations.CreateModel,
    migrations.RemoveConstraint,
    migrations.RemoveIndex,
    migrations.RunPython,
    migrations.RunSQL,
    AddTrigger,
    RemoveTrigger,
)


class QuickExecutor(MigrationExecutor):
    def apply_migration(
        self, state: ProjectState, migration: migrations.Migration, fake: bool = False, fake_initial: bool = False
    ) -> ProjectState:
        if all(_is_self_contained(operation, migration.app_label, state) for operation in migration.operations):
            vars(state)["reload_model"] = partial(_rebuild_alone, state)
        else:
            state.clear_delayed_apps_cache()
            state.apps  # noqa: B018  Every class afresh, and from there Django's own way.
        try:
            return super().apply_migration(state, migration, fake, fake_initial)
        finally:
            vars(state).pop("reload_model", None)


def _is_self_contained(operation: Operation, app_label: str, state: ProjectState) -> bool:
    if isinstance(operation, migrations.AlterField | migrations.RemoveField):
        model = app_label, operation.model_name_lower
        field = state.models[model].fields.get(operation.name) if model in state.models else None
        return field is not None and not field_is_referenced(state, model, (operation.name, field))
    return type(operation) in SELF_CONTAINED


def _rebuild_alone(state: ProjectState, app_label: str, model_name: str, delay: bool = False) -> None:
    state.is_delayed = True  # Django's own mark that some classes are out of date.
    if "apps" in vars(state):
        state._reload({(app_label, model_name)})  # type: ignore[attr-defined]
