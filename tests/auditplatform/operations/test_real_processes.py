import json
from uuid import uuid4

import httpx
from django.db import connection

from auditplatform.celery import app
from auditplatform.local.lifetime import wait_for
from auditplatform.operations import backlog, health


def test_real_processes_show_life_and_log_json_without_what_they_were_sent(request, transactional_db, capfd):
    stack = request.getfixturevalue("stack")  # Started here, so that its output is this test's.
    sentinel, output = f"sentinel{uuid4().hex}", []

    def loggers():
        output.extend(capfd.readouterr().err.splitlines())
        assert sentinel not in "".join(output)
        return {json.loads(line)["logger"] for line in output}

    def all_is_noted():
        now = health.examine()
        return now.sweeps and not now.problems and backlog.recent_samples()

    assert wait_for(all_is_noted, seconds=120)
    # Each of these makes a library log what it was given.
    prefix = {"global_keyprefix": f"{connection.settings_dict['NAME']}:"}
    with app.connection_for_write(transport_options=prefix) as broker:
        app.send_task("reviews.tasks.weigh", [sentinel], connection=broker)
        app.send_task("no.such.job", [sentinel], connection=broker)
    with httpx.Client(base_url=stack.url, trust_env=False, timeout=60) as web:
        assert web.post(f"/accounts/join/{sentinel}/?q={sentinel}").status_code == 403
        assert web.get(f"/{sentinel}", headers={"SCRIPT_NAME": "/elsewhere"}).status_code >= 400

    expected = {"celery.app.trace", "celery.worker.consumer.consumer", "django.security.csrf", "gunicorn.error"}
    assert wait_for(lambda: expected <= loggers(), seconds=120), output
