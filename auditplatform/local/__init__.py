"""The launcher: runs the site and its private PostgreSQL and Redis on one machine."""


class LaunchError(Exception):
    """Something the person at the terminal can put right, so it is shown without a traceback."""
