"""Readers of what trainers and evaluation tools write. Plain functions over plain data: nothing here imports Django."""

from rollouts.formats.mapping.targets import Mapping
from rollouts.formats.reading import read_files, read_path
from rollouts.formats.record import Problem, Record, Unreadable
from rollouts.formats.report import Report

__all__ = ["Mapping", "Problem", "Record", "Report", "Unreadable", "read_files", "read_path"]
