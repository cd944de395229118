"""The least that a lab puts in .env."""

HOST = "audit.example.org"
DOT_ENV = {
    "SECRET_KEY": "5f1c9a07d3e84b62" * 4,
    "POSTGRES_PASSWORD": "only-for-tests",
    "PUBLIC_URL": f"https://{HOST}",
}
