from types import SimpleNamespace

from auditplatform import web_workers


def test_a_worker_ends_only_when_swollen_and_idle_and_never_during_a_request(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: now)
    monkeypatch.setattr(web_workers, "time", clock)
    monkeypatch.setattr(web_workers, "_size", lambda: 200)
    upload, health = SimpleNamespace(path="/imports/new/"), SimpleNamespace(path="/healthz")

    web_workers.pre_request(None, upload)
    now = 1e12
    assert not web_workers.is_spent(100)
    web_workers.post_request(None, upload)
    assert not web_workers.is_spent(100)

    now += web_workers.IDLE_SECONDS + 1
    web_workers.pre_request(None, health)
    web_workers.post_request(None, health)
    assert (web_workers.is_spent(100), web_workers.is_spent(190)) == (True, False)
