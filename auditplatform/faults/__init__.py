"""The fault drill: breaks a scratch copy of the whole site while simulated people work, then looks for damage."""


class DrillError(Exception):
    """The drill cannot go on, which counts as a failure."""
