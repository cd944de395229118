"""Sending jobs."""

from unittest.mock import Mock

from accounts import jobs


def test_a_gathered_job_is_sent_once_and_starts_after_all_whom_it_serves(
    db, settings, monkeypatch, django_capture_on_commit_callbacks
):
    settings.SEND_JOBS, task, sent = True, Mock(), []
    monkeypatch.setattr(jobs, "_broker_down_until", 0.0)
    for now in (100, 100 + jobs.GATHER_SECONDS / 2, 100 + jobs.GATHER_SECONDS):
        monkeypatch.setattr(jobs, "time", Mock(monotonic=lambda now=now: now))
        with django_capture_on_commit_callbacks(execute=True):
            jobs.enqueue_gathered(task)
        sent.append(task.apply_async.call_count)

    assert sent == [1, 1, 2]
    task.apply_async.assert_called_with((), countdown=jobs.GATHER_SECONDS)
