from django.db import migrations, models

from accounts.secrets import seal, unseal


def rewriting(change):
    def rewrite(apps, schema_editor):
        for row in apps.get_model("accounts", "webhook").objects.all():
            row.sealed_secret = change(row.sealed_secret)
            row.save(update_fields=["sealed_secret"])

    return rewrite


class Migration(migrations.Migration):
    dependencies = [("accounts", "0008_heartbeats")]

    operations = [
        migrations.RenameField("webhook", "secret", "sealed_secret"),
        migrations.AlterField("webhook", "sealed_secret", models.TextField()),
        migrations.RunPython(rewriting(seal), rewriting(unseal)),
    ]
