"""Turns a transcript into what a page shows. The result has no field for a score, a run or an id."""
