"""Rollouts from any table, through a mapping from its fields to ours."""
