"""The two places where uploads can be kept, as backends of Django's storage API."""
