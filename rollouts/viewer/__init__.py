"""Turns a transcript into what a page shows. The result has no field for a score, a run or an id."""

from rollouts.viewer.page import TranscriptView, excerpt, view_of

__all__ = ["TranscriptView", "excerpt", "view_of"]
