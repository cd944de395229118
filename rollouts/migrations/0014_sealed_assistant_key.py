from django.db import migrations, models

from accounts.secrets import seal, unseal


def rewriting(change):
    def rewrite(apps, schema_editor):
        for row in apps.get_model("rollouts", "assistantendpoint").objects.all():
            row.sealed_key = change(row.sealed_key)
            row.save(update_fields=["sealed_key"])

    return rewrite


class Migration(migrations.Migration):
    dependencies = [("rollouts", "0013_probes")]

    operations = [
        migrations.RenameField("assistantendpoint", "key", "sealed_key"),
        migrations.AlterField("assistantendpoint", "sealed_key", models.TextField(blank=True)),
        migrations.RunPython(rewriting(seal), rewriting(unseal)),
    ]
