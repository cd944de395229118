"""The trail as it would stand after a sweep and a check. Reads join it as soon as anyone opens a page."""

from accounts.trail import chain
from accounts.trail.checking import check
from auditplatform.demo.lab import Lab


def fill(lab: Lab) -> None:
    chain.extend()
    check()
