"""Monitors: plain functions that point at a passage for a person to read. They never settle anything."""
