from rollouts.models import RunPart


def scan_part(part: RunPart) -> None:
    """Bring the built-in monitors and the patterns up to date with a run part, in this process."""
