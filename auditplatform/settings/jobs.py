import os

from auditplatform.local import environment
from auditplatform.settings.numbers import whole_number
from auditplatform.settings.storage import DATABASES

SWEEP_SECONDS = max(1, whole_number("AUDITPLATFORM_SWEEP_SECONDS", 10, "a whole number of seconds"))
# Off in the simulator, whose scratch database no worker can see.
SEND_JOBS = True
CELERY_BROKER_URL = environment.redis_url()
CELERY_TASK_IGNORE_RESULT = True
# A request never waits for a dead broker: the sweep finds whatever was not sent.
CELERY_TASK_PUBLISH_RETRY = False
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, object] = {
    "max_retries": 0,
    "socket_connect_timeout": 1,
    "socket_timeout": 5,
}
# Jobs carry ids, so each database has its own queues: the demo can share a Redis with the real site.
CELERY_BROKER_TRANSPORT_OPTIONS["global_keyprefix"] = f"{DATABASES['default']['NAME']}:"
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
# Celery would otherwise reconnect for every job, and lose PostgreSQL's plans.
CELERY_DB_REUSE_MAX = 10_000
# Each queue has its own worker, so neither a long import nor a slow mail server keeps an auditor waiting.
JOB_QUEUES = ("dispatch", "imports", "upkeep")
CELERY_TASK_ROUTES = {"reviews.tasks.*": {"queue": "dispatch"}, "rollouts.*": {"queue": "imports"}}
CELERY_TASK_DEFAULT_QUEUE = "upkeep"
# A worker or beat that works keeps touching this file, for its container's health check.
ALIVE_FILE = os.environ.get("AUDITPLATFORM_ALIVE_FILE", "")
CELERY_BEAT_SCHEDULE = {
    task: {"task": task, "schedule": SWEEP_SECONDS, "options": {"expires": SWEEP_SECONDS * 3}}
    for task in (
        "reviews.tasks.sweep",
        "rollouts.tasks.sweep",
        "scopes.tasks.sweep",
        "accounts.tasks.sweep",
        "findings.tasks.sweep",
        "lifecycle.tasks.sweep",
    )
}
