"""The way out to the mail server. Only fixed sentences and links go through it."""

import smtplib
from dataclasses import dataclass, field
from email.utils import parseaddr
from typing import LiteralString
from urllib.parse import unquote, urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.mail import EmailMessage, get_connection

PORTS = {"smtp": 25, "smtp+starttls": 587, "smtps": 465}
TIMEOUT_SECONDS = 10


class NotSent(ValidationError):
    """Says why, in words for an admin."""


class ServerDown(NotSent):
    """No other message would get through either."""


@dataclass(frozen=True)
class Server:
    scheme: str
    host: str
    port: int
    username: str
    password: str = field(repr=False)


def mail_server() -> Server:
    """Raises `NotSent`, naming the variable at fault but never its value, which may hold a password."""
    if not settings.EMAIL_URL:
        raise NotSent("EMAIL_URL is not set.")
    try:
        url = urlsplit(settings.EMAIL_URL)
        port = url.port
    except ValueError:
        raise NotSent("EMAIL_URL has a bad host or port. Percent-encode any / ? # or [ in the password.") from None
    if url.scheme not in PORTS or not url.hostname:
        raise NotSent("EMAIL_URL must begin with smtp://, smtp+starttls:// or smtps://, followed by a host.")
    if "@" not in parseaddr(settings.EMAIL_FROM)[1]:
        raise NotSent("EMAIL_FROM must hold the sender's address.")
    if not settings.PUBLIC_URL.startswith(("http://", "https://")):
        raise NotSent("PUBLIC_URL must hold this site's address, beginning with https:// or http://.")
    login = unquote(url.username or ""), unquote(url.password or "")
    return Server(url.scheme, url.hostname, port or PORTS[url.scheme], *login)


def why_mail_is_off() -> str:
    try:
        mail_server()
    except NotSent as error:
        return error.messages[0]
    return ""


def mail_is_configured() -> bool:
    return not why_mail_is_off()


def absolute(link: str) -> str:
    return settings.PUBLIC_URL.rstrip("/") + link if link.startswith("/") else link


def send_link(email: str, subject: LiteralString, link: str) -> bool:
    """One try, right now, for a one-time link: its secret is not stored, so it cannot wait in a queue.

    `link` is a path or a whole address. On False, the caller must hand the link over some other way.
    """
    try:
        send(email, subject, f"{subject}\n\n{absolute(link)}\n\nThis link is for you alone. Do not pass it on.\n")
    except NotSent:
        return False
    return True


def send(email: str, subject: str, body: str) -> None:
    server = mail_server()
    connection = get_connection(
        host=server.host,
        port=server.port,
        username=server.username,
        password=server.password,
        use_tls=server.scheme == "smtp+starttls",
        use_ssl=server.scheme == "smtps",
        timeout=TIMEOUT_SECONDS,
    )
    headers = {"Auto-Submitted": "auto-generated"}
    try:
        EmailMessage(subject, body, settings.EMAIL_FROM, [email], connection=connection, headers=headers).send()
    except (smtplib.SMTPRecipientsRefused, smtplib.SMTPDataError, ValueError) as error:
        raise NotSent(f"The message was refused: {error}") from error
    except smtplib.SMTPAuthenticationError as error:
        raise ServerDown("The mail server refused the user name or password in EMAIL_URL.") from error
    except OSError as error:
        raise ServerDown(f"Could not send through {server.host}:{server.port}: {error}") from error
