"""The demo's passwords, and the file that tells scripts about them."""

import json
import secrets
from pathlib import Path

from accounts.models import User
from auditplatform.local import environment
from auditplatform.local.home import write_private

Account = dict[str, str]


def published_file() -> Path:
    return environment.data_home() / "demo.json"


def give_passwords(accounts: list[Account]) -> list[Account]:
    """A password that still works is kept, since setting one would end that person's sessions."""
    # demo.json says that the site is up, so the last one is set aside until it is.
    previous = environment.data_home() / "run" / "previous-demo.json"
    if published_file().exists():
        published_file().replace(previous)
    known = _passwords_in(previous)
    passwords = {}
    for user in User.objects.filter(email__in=[account["email"] for account in accounts]):
        password = known.get(user.email)
        if not password or not user.check_password(password):
            password = secrets.token_hex(8)
            user.set_password(password)
            user.save(update_fields=["password"])
        passwords[user.email] = password
    return [{**account, "password": passwords[account["email"]]} for account in accounts]


def publish(url: str, accounts: list[Account]) -> None:
    write_private(published_file(), json.dumps({"url": url, "accounts": accounts}, indent=2))


def _passwords_in(file: Path) -> dict[str, str]:
    try:
        return {account["email"]: account["password"] for account in json.loads(file.read_text())["accounts"]}
    except (OSError, ValueError, KeyError, TypeError):
        return {}
