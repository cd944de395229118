"""Pages send requests in the background. One that ran while the test's tables were emptied could deadlock with that."""

import threading
import time

import pytest
from django.core.signals import request_finished, request_started

_serving = set()
request_started.connect(lambda **_: _serving.add(threading.current_thread()), weak=False)
request_finished.connect(lambda **_: _serving.discard(threading.current_thread()), weak=False)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_teardown(item):
    fixtures = getattr(item, "funcargs", None) or {}
    if "live_server" not in fixtures or "browser" not in fixtures:
        return
    for context in fixtures["browser"].contexts:
        context.set_offline(True)
    for _ in range(100):
        time.sleep(0.1)
        if not any(thread.is_alive() and thread is not threading.current_thread() for thread in list(_serving)):
            return
