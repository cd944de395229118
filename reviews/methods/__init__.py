"""The statistics of reviewing, as plain functions. docs/methods.md explains each rule."""
