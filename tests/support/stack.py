import os
from collections.abc import Iterator
from pathlib import Path

import pytest
from django.conf import settings
from django.db import connection

from auditplatform.local import environment
from auditplatform.local.site import WEB, WORKER, Site, claim_port, running_site

# One worker for every queue, with beat inside it, starts sooner. tests/deployment runs them apart.
EVERY_JOB = WORKER.format(",".join(settings.JOB_QUEUES), 4) + " --beat --scheduler celery.beat:Scheduler"


@pytest.fixture
def stack(transactional_db: None, media_root: Path) -> Iterator[Site]:
    """Real gunicorn, worker and beat on the test database, at `stack.url` (no trailing slash).

    They stop after each test, since a sweep would deadlock with the emptying of the tables.
    """
    variables = {
        **os.environ,
        "DJANGO_SETTINGS_MODULE": "tests.support.stack_settings",
        "DATABASE_URL": environment.with_database(environment.database_url(), connection.settings_dict["NAME"]),
        "AUDITPLATFORM_SWEEP_SECONDS": "1",
        "TEST_MEDIA_ROOT": str(media_root),
    }
    with claim_port(0) as listener, running_site(listener, variables, {"web": WEB, "worker": EVERY_JOB}) as site:
        yield site
