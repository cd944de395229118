from django.db import models


class Site(models.Model):
    """The installation's switches: a single row."""

    single_person_mode = models.BooleanField(default=False)

    @classmethod
    def load(cls) -> "Site":
        return cls.objects.get_or_create(pk=1)[0]
