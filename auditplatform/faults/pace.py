"""When the simulated people press the button."""

from collections import Counter
from threading import Condition


class Stopped(Exception):
    """The drill is over."""


class Pace:
    """Verdicts are rationed while faults are to come, so that on no machine does the audit end before they have."""

    def __init__(self) -> None:
        self._changed = Condition()
        self._rushes = self._ration = 0
        self._used: Counter[object] = Counter()
        self._rationed = True
        self._stopped = False

    def pause(self, seconds: float) -> None:
        """A rush cuts it short."""
        with self._changed:
            rushes = self._rushes
            self._changed.wait_for(lambda: self._stopped or self._rushes > rushes, seconds)
            if self._stopped:
                raise Stopped

    def read(self, person: object, seconds: float) -> None:
        """Returns when this person is ready to send a verdict."""
        with self._changed:
            rushes = self._rushes

            def is_hurried() -> bool:
                return self._stopped or not self._rationed or self._rushes > rushes

            self._changed.wait_for(lambda: is_hurried() or self._used[person] < self._ration)
            if not self._changed.wait_for(is_hurried, seconds):
                self._used[person] = self._ration
            if self._stopped:
                raise Stopped

    def allow_one_each(self) -> None:
        with self._changed:
            self._ration += 1
            self._changed.notify_all()

    def rush(self) -> None:
        """Everyone who is reading sends at once."""
        with self._changed:
            self._rushes += 1
            self._changed.notify_all()

    def end_rationing(self) -> None:
        with self._changed:
            self._rationed = False
            self._changed.notify_all()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()
