"""Keeping the site running: logs, health, metrics, backup and restore."""
