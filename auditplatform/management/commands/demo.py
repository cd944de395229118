from typing import Any

from django.core.management import CommandError

from auditplatform.demo import populate
from auditplatform.local import environment, sign_ins
from auditplatform.local.launch import SiteCommand


class Command(SiteCommand):
    help = "Run the site with example data, in a database apart from the real one, until Ctrl-C."

    def handle(self, *args: Any, **options: Any) -> None:
        # cli.py chooses the demo's database before the settings load; django-admin would not.
        if not environment.is_demo():
            raise CommandError("Run this as `auditplatform demo`, which keeps it away from the real database.")
        super().handle(*args, **options)

    def fill(self) -> None:
        super().fill()
        self.stderr.write(
            "Preparing the example data. The first time, simulated auditors work for a minute or two.", style_func=str
        )
        populate()

    def prepare(self) -> None:
        self.accounts = sign_ins.give_passwords(populate())  # By now it only lists them.

    def announce(self, url: str) -> None:
        sign_ins.publish(url, self.accounts)
        self.stdout.write(f"\nThe demo is running at {url}\n\n")
        rows = [{"role": "Role", "email": "E-mail", "password": "Password"}, *self.accounts]
        role, email = (max(len(row[column]) for row in rows) for column in ("role", "email"))
        for row in rows:
            self.stdout.write(f"  {row['role']:{role}}  {row['email']:{email}}  {row['password']}")
