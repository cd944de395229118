from django.db import migrations


class Migration(migrations.Migration):
    """Compressing a million shuffled ids would take longer than drawing them."""

    dependencies = [("reviews", "0023_showings_without_debrief")]

    operations = [
        migrations.RunSQL(
            "ALTER TABLE reviews_stratum ALTER members SET STORAGE EXTERNAL",
            "ALTER TABLE reviews_stratum ALTER members SET STORAGE EXTENDED",
        )
    ]
