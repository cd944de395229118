"""A backup is a zip file of each table's rows, the uploads that they name, and a manifest.

It holds no SQL: a restore builds the tables from the migrations that the manifest names. So it needs no program beside
the site, and moves between versions of PostgreSQL.
"""
