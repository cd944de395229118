"""Set well above real use. Past one, the row or file is refused with a message."""

MB = 1024 * 1024

ROLLOUT_BYTES = 128 * MB
MESSAGES = 100_000
NESTING = 250
ID_LENGTH = 500
ARCHIVE_FILES = 500_000
ARCHIVE_NESTING = 2
# What is handed in may unpack to this many times its size, on top of the floor.
EXPANSION = 200
EXPANSION_FLOOR = 1024 * MB

TOO_LARGE = f"This rollout is larger than the limit of {ROLLOUT_BYTES // MB} MB."
TOO_DEEP = f"This rollout is nested more than {NESTING} levels deep."
TOO_MANY = f"This rollout has more than {MESSAGES:,} messages."
