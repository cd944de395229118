"""The researcher's choice of what counts as an environment's reward."""
