from django.dispatch import Signal

# Sent inside the transaction, before an import's rollouts in one run part are deleted, with `rollouts` (a queryset)
# and `part`. A receiver lets go of what points at them, or raises ValidationError to refuse.
removing_rollouts = Signal()

# Sent with `part` after each batch of monitors' results is committed: its flags and flag summaries may have changed.
rollouts_scanned = Signal()

# Sent inside the transaction that stores them, with `part` and `rows`: the new rollouts that hold a bug report.
bug_reports_found = Signal()
