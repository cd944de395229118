"""Finds passages for a question. Nothing that a language model writes is ever shown."""
