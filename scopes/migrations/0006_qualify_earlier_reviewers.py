from django.db import migrations


def qualify_earlier_reviewers(apps, schema_editor):
    """Whoever was assigned to review before there was an exam keeps working, also once an expired grant is extended."""
    Qualification = apps.get_model("accounts", "Qualification")
    reviewers = (
        apps.get_model("scopes", "Grant")
        .objects.filter(role__in=["auditor", "senior", "lead"], revoked_at=None)
        .exclude(user__in=Qualification.objects.values("user"))
        .values_list("user", flat=True)
    )
    Qualification.objects.bulk_create(Qualification(user_id=user, basis="earlier_work") for user in set(reviewers))


class Migration(migrations.Migration):
    dependencies = [("accounts", "0005_applications_and_languages"), ("scopes", "0005_language_and_warnings")]

    operations = [migrations.RunPython(qualify_earlier_reviewers, migrations.RunPython.noop)]
