from django.dispatch import Signal

# Sent with `version`, a new EnvironmentVersion, in the transaction that wrote it and under the environment's lock.
design_written = Signal()
