"""A report's file, read in the site: like any page, it carries the viewer's mark and is covered when they are idle."""

import re

from django.http import HttpResponse
from django.template.loader import render_to_string

from accounts.http import Request

# The file's own policy allows nothing but its style sheet, so it gives way to a header that also allows the mark's.
OWN_POLICY = re.compile(r"""<meta http-equiv="Content-Security-Policy" content="[^"]*style-src ('[^']+')[^"]*">""")
POLICY = (
    "default-src 'none'; style-src 'self' {}; script-src 'self'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


def as_page(request: Request, file: bytes) -> HttpResponse:
    before, style_digest, after = OWN_POLICY.split(file.decode(), maxsplit=1)
    body, end, rest = after.rpartition("</body>")
    added = render_to_string("findings/report/viewed.html", {"user": request.user})
    headers = {"Content-Security-Policy": POLICY.format(style_digest)}
    return HttpResponse(before + body + added + end + rest, headers=headers)
