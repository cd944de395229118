from unittest.mock import patch

from django.db import connection, migrations, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.state import ModelState, ProjectState
from django.test.utils import CaptureQueriesContext

from auditplatform.local.migrating import QuickExecutor


def table(name, **links):
    fields = [(field, models.ForeignKey(f"shop.{to}", models.CASCADE)) for field, to in links.items()]
    return migrations.CreateModel(name, [("id", models.AutoField(primary_key=True)), *fields])


def read_across(apps, editor):
    apps.get_model("shop", "Shelf").objects.filter(box__item__weight=1).exists()


def steps():
    return [
        [table("Shelf"), table("Box", shelf="Shelf"), table("Item", box="Box"), table("Label", shelf="Shelf")],
        [migrations.AddField("Item", "weight", models.IntegerField(null=True)), migrations.RunPython(read_across)],
        [migrations.AlterField("Item", "box", models.ForeignKey("shop.Box", models.CASCADE, null=True))],
        # Each of these reaches into other tables.
        [migrations.AlterField("Shelf", "id", models.BigAutoField(primary_key=True))],
        [migrations.AddField("Label", "items", models.ManyToManyField("shop.Item"))],
        [migrations.RenameModel("Item", "Thing")],
        [migrations.RemoveField("Label", "items"), table("Tag", shelf="Shelf", thing="Thing")],
    ]


def migrate_with(kind):
    """The statements that it sent, and how many classes it built."""
    executor, state = kind(connection), ProjectState()
    state.apps  # noqa: B018  As `migrate` does.
    counting = patch.object(ModelState, "render", autospec=True, side_effect=ModelState.render)
    with transaction.atomic(), CaptureQueriesContext(connection) as queries, counting as render:
        for number, operations in enumerate(steps()):
            migration = migrations.Migration(str(number), "shop")
            migration.operations = operations
            state = executor.apply_migration(state, migration)
        transaction.set_rollback(True)
    return sorted(query["sql"] for query in queries if "shop_" in query["sql"]), render.call_count


def test_the_quick_executor_sends_djangos_own_sql_and_builds_fewer_classes(db):
    (sql, built), (djangos_sql, djangos_built) = migrate_with(QuickExecutor), migrate_with(MigrationExecutor)

    assert sql == djangos_sql
    assert any('"shop_label" ALTER COLUMN "shelf_id" TYPE bigint' in statement for statement in sql)
    assert built < djangos_built
