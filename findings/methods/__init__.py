"""The statistics of results, as plain functions. docs/methods.md explains each rule."""
