from django.core.management import call_command
from django.db import migrations


def add_defaults(apps, schema_editor):
    call_command("createcachetable", database=schema_editor.connection.alias, verbosity=0)
    for rank, name in enumerate(["Standard", "Confidential", "Restricted"], start=1):
        apps.get_model("accounts", "Tier").objects.create(name=name, rank=rank)


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial")]
    operations = [migrations.RunPython(add_defaults, migrations.RunPython.noop)]
