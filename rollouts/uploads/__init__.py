"""Importing through the browser: the form, the stored upload and the job that reads it."""
