import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "auditplatform.settings")

app = Celery("auditplatform")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
app.autodiscover_tasks()
