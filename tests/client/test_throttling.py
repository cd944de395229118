import time

import pytest

from auditplatform_client import Throttled, server


def test_after_a_429_nothing_is_sent_until_retry_after_has_passed(stub, monkeypatch):
    stub.fault = lambda path, body: (429, {"detail": "Too many."})
    api, began = server.Server(stub.url, "abc123", timeout=30), time.monotonic()
    with pytest.raises(Throttled):
        api.call("cleared/")
    ended, stub.fault = time.monotonic(), lambda path, body: None

    monkeypatch.setattr(server.time, "monotonic", lambda: began + 59)
    with pytest.raises(Throttled):
        api.call("cleared/")
    assert stub.paths == ["cleared/"]
    monkeypatch.setattr(server.time, "monotonic", lambda: ended + 60)
    assert api.call("gate/schedule/") == {"every": [10]}


def test_a_throttle_opens_no_gate_and_loses_no_rollout(stub, connect):
    stub.fault = lambda path, body: (429, {"detail": "Too many."})
    client = connect(stub.url, continue_if_unreachable_for=0)
    assert client.check_gate(10) == "wait"

    client.send({"id": "a", "messages": [{"role": "assistant", "content": "4"}]})
    assert (client.close(0.1), client.refused) == (False, 0)
    stub.fault = lambda path, body: None
    assert connect(stub.url).flush(30)
    assert stub.ids == ["a"]
