from accounts.actions import first_account_link
from auditplatform.local.launch import SiteCommand


class Command(SiteCommand):
    help = "Migrate, then run the web server, worker and scheduler on this machine until Ctrl-C."

    def prepare(self) -> None:
        self.link = first_account_link()

    def announce(self, url: str) -> None:
        self.stdout.write(f"\nauditplatform is running at {url}")
        if self.link:
            self.stdout.write(f"\nCreate the first account with this link, which works once:\n  {url}{self.link}")
