"""Simulated auditors who work through the product's real actions. They are programs, and are marked as such."""
