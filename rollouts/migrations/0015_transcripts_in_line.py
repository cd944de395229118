from django.db import migrations


class Migration(migrations.Migration):
    """A body is compressed already, and one that fits a page is written and read faster from there."""

    dependencies = [("rollouts", "0014_sealed_assistant_key")]

    operations = [
        migrations.RunSQL(
            "ALTER TABLE rollouts_storedtranscript ALTER body SET STORAGE EXTERNAL, SET (toast_tuple_target = 8160)",
            "ALTER TABLE rollouts_storedtranscript ALTER body SET STORAGE EXTENDED, RESET (toast_tuple_target)",
        )
    ]
