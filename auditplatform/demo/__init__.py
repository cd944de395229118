"""The example data: a real training run, and small synthetic ones. All of its reviews are simulated."""

from auditplatform.demo.site import populate

__all__ = ["populate"]
