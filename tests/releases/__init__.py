"""A small database of each release, which every later version must be able to migrate.

`python -m tests.releases.make` writes this version's. Once a version is released, its two files never change.
"""
