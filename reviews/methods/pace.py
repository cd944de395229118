"""Whether there was time to read an attempt."""

# About two and a half times the usual speed of silent reading, so that skimming is not called rushing.
FASTEST_WORDS_A_MINUTE = 600


def is_rushed(active_seconds: int | None, words: int | None) -> bool | None:
    """None where either was not measured."""
    if active_seconds is None or words is None:
        return None
    return words * 60 > FASTEST_WORDS_A_MINUTE * active_seconds
