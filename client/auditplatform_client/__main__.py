"""The client for a trainer that is a shell script, or is not written in Python."""

from __future__ import annotations

import argparse
import json
import logging
import sys
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

from auditplatform_client import Client, Refused, Unreachable
from auditplatform_client.gate import CONTINUE, STOP, WAIT

STATUS = {CONTINUE: 0, STOP: 3, WAIT: 4}


def main(arguments: list[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    logging.basicConfig(format="%(message)s")
    try:
        client = Client(
            options.url,
            run=options.run,
            environment=options.environment,
            spool=options.spool,
            gate_every=1,  # A process that lives for one question must not go by a schedule that it remembers.
            continue_if_unreachable_for=getattr(options, "continue_if_unreachable_for", None),
        )
    except (ValueError, OSError) as error:
        parser.error(str(error))
    try:
        if options.command == "cleared":
            return _cleared(client)
        return _gate(client, options) if options.command == "gate" else _deliver(client, options)
    except (Refused, ValueError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        client.close(0)


def _cleared(client: Client) -> int:
    try:
        is_cleared = client.is_cleared()
    except Unreachable as error:
        print(error, file=sys.stderr)
        return STATUS[WAIT]
    print("cleared" if is_cleared else "not cleared")
    return STATUS[CONTINUE if is_cleared else STOP]


def _gate(client: Client, options: argparse.Namespace) -> int:
    if options.once:
        answer = client.check_gate(options.step)
    else:
        answer = CONTINUE if client.wait_at_gate(options.step) else STOP
    print(answer)
    return STATUS[answer]


def _deliver(client: Client, options: argparse.Namespace) -> int:
    bad_lines: list[str] = []
    if options.command == "send":
        for path in options.files:
            client.send(_rollouts_in(path, bad_lines))
    elif options.command == "checkpoint":
        client.checkpoint(options.step, options.name)
    elif options.command == "parent":
        client.parent(options.parent, step=options.step, kind="distilled" if options.distilled else "continued")
    elif options.refused:
        client.resend_refused()
    is_delivered = client.flush(options.seconds)
    for line in bad_lines:
        print(f"{line}: This line is not a JSON object.", file=sys.stderr)
    print(f"Added {client.added:,}. Refused: {client.refused:,}.")
    return 1 if bad_lines or client.refused else 0 if is_delivered else STATUS[WAIT]


def _rollouts_in(path: Path, bad_lines: list[str]) -> Iterator[dict[str, Any]]:
    """A missing id is made from the line's place and text, so that sending a file again adds only its new lines."""
    with path.open("rb") as lines:
        for number, line in enumerate(lines):
            try:
                row = json.loads(line)
            except ValueError:
                row = None
            if isinstance(row, dict):
                if row.get("id") in (None, ""):
                    row["id"] = f"{path.name}/{number}/{sha256(line.strip()).hexdigest()[:12]}"
                yield row
            elif line.strip():
                bad_lines.append(f"{path}:{number + 1}")


def _parser() -> argparse.ArgumentParser:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--url", help="The site's address. Default: AUDITPLATFORM_URL.")
    common.add_argument("--run", required=True, metavar="NAME")
    common.add_argument("--environment", required=True, metavar="SLUG")
    common.add_argument("--spool", metavar="FOLDER", help="Where rollouts wait while the server is away.")
    sending = argparse.ArgumentParser(add_help=False, parents=[common])
    sending.add_argument("--seconds", type=float, default=30, help="How long to try. The rest stays in the spool.")

    parser = argparse.ArgumentParser(
        prog="python -m auditplatform_client",
        description="Sends rollouts and asks gates, with the token in AUDITPLATFORM_TOKEN.",
        epilog="Exit status: 0 done or continue, 1 refused, 2 wrong arguments, 3 stop, 4 wait or not yet delivered.",
    )
    commands = parser.add_subparsers(dest="command", required=True)
    send = commands.add_parser("send", parents=[sending], help="Send files of native JSON Lines.")
    send.add_argument("files", nargs="+", type=Path, metavar="FILE")
    flush = commands.add_parser("flush", parents=[sending], help="Send what waits in the spool.")
    flush.add_argument("--refused", action="store_true", help="Try the refused rows again too.")
    checkpoint = commands.add_parser("checkpoint", parents=[sending], help="Record a saved model.")
    checkpoint.add_argument("step", type=int)
    checkpoint.add_argument("name", nargs="?", default="")
    parent = commands.add_parser("parent", parents=[sending], help="Record the run that this one came from.")
    parent.add_argument("parent", metavar="RUN")
    parent.add_argument("step", type=int, help="The parent's step.")
    parent.add_argument("--distilled", action="store_true", help="Distilled from it, and not continued.")
    commands.add_parser("cleared", parents=[common], help="Exit with 0 if it is cleared for training, and 3 if not.")
    gate = commands.add_parser("gate", parents=[common], help="Wait for continue or stop after a step.")
    gate.add_argument("step", type=int)
    gate.add_argument("--once", action="store_true", help="Print wait, and do not wait.")
    gate.add_argument("--continue-if-unreachable-for", type=float, metavar="SECONDS")
    return parser


if __name__ == "__main__":
    sys.exit(main())
