"""A report as the files that are handed over."""

import base64
import hashlib
import json
from dataclasses import dataclass

from django.template.loader import render_to_string

from accounts.models import User
from accounts.spreadsheets import csv_text
from findings.report.contents import Data, contents_of
from findings.report.evidence import decisions_behind
from findings.report.reviewers import verdict_rows
from findings.rollback.advice import advice_for
from findings.runs.overview import Overview
from reviews.models import Audit
from rollouts.viewer.text import show_invisible

CONTENT_TYPES = {"html": "text/html", "json": "application/json", "csv": "text/csv", "sha256": "text/plain"}


@dataclass(frozen=True)
class Bundle:
    data: Data
    files: dict[str, bytes]  # By kind.
    decisions: set[int]


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_name(audit: Audit, number: int | None, kind: str) -> str:
    return f"report-{audit.public_id.hex[:8]}-{number or 'draft'}.{kind}"


def bundle_of(reader: User, audit: Audit, signature: Data | None = None) -> Bundle:
    # Read before and after, so that a decision which changes in between is among the grounds either way.
    decisions = decisions_behind(audit, advice_for(audit.part))
    overview, advice = Overview.of_audit(audit), advice_for(audit.part)
    data = contents_of(reader, overview, advice, signature)
    files = {
        "json": json.dumps(data, indent=2).encode() + b"\n",
        "csv": csv_text(verdict_rows(audit)).encode("utf-8-sig"),
    }
    names = {kind: file_name(audit, data["number"], kind) for kind in CONTENT_TYPES}
    companions = [(names[kind], digest_of(content)) for kind, content in files.items()]
    files["html"] = _html({"report": data, "figures": overview.figures, "companions": companions, "names": names})
    files["sha256"] = "".join(f"{digest_of(content)}  {names[kind]}\n" for kind, content in files.items()).encode()
    return Bundle(data, files, decisions | decisions_behind(audit, advice))


def _html(context: Data) -> bytes:
    style = render_to_string("findings/report/file/style.css")
    # Over the whole body, so that no field can be forgotten. Nobody's text goes into an attribute.
    body = show_invisible(render_to_string("findings/report/file/body.html", context))
    style_digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    frame = {"report": context["report"], "body": body, "style": style, "style_digest": style_digest}
    return render_to_string("findings/report/file/frame.html", frame).encode()
