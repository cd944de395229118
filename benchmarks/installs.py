"""Installs the last commit as a wheel and from a git URL, runs the demo from each, and measures its idle memory.

python benchmarks/installs.py [--ways wheel,git] [--idle SECONDS]
"""

import argparse
import json
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

ROOT = Path(__file__).resolve().parents[1]
UV = [sys.executable, "-m", "uv", "--quiet"]
# Anything that could lead back to the checkout, or to data of the user's.
NOT_INHERITED = ("PYTHON", "DJANGO_", "AUDITPLATFORM_", "DATABASE_URL", "REDIS_URL", "SECRET_KEY", "S3_", "OIDC_")
MB = 1024 * 1024


def install(way: str, folder: Path) -> Path:
    requirement = f"git+{ROOT.as_uri()}"
    if way == "wheel":
        subprocess.run(["git", "clone", "--quiet", ROOT, folder / "source"], check=True)
        subprocess.run([*UV, "build", "--out-dir", folder, folder / "source"], check=True)
        shutil.rmtree(folder / "source")
        requirement = str(next(folder.glob("*.whl")))
    subprocess.run([*UV, "venv", "--python", sys.executable, folder / "venv"], check=True)
    # As for a user, without the pinned versions.
    into = ["--python", str(folder / "venv/bin/python"), "--compile-bytecode"]
    subprocess.run([*UV, "pip", "install", *into, requirement], check=True, cwd=folder)
    return folder / "venv/bin/auditplatform"


@contextmanager
def running_demo(program: Path, home: Path) -> Iterator[tuple[psutil.Process, dict]]:
    variables = {name: value for name, value in os.environ.items() if not name.startswith(NOT_INHERITED)}
    variables["AUDITPLATFORM_HOME"] = str(home)
    command, published = [program, "demo", "--port", "0"], home / "demo.json"
    with subprocess.Popen(command, cwd=home.parent, env=variables, stdout=subprocess.PIPE, text=True) as demo:
        try:
            if not any("Ctrl-C" in line for line in demo.stdout or []):
                sys.exit("The demo did not start.")
            yield psutil.Process(demo.pid), json.loads(published.read_text())
        finally:
            demo.send_signal(signal.SIGINT)
            demo.wait()
    if demo.returncode:
        sys.exit(f"The demo ended with exit code {demo.returncode}.")


def visit(url: str, account: dict[str, str]) -> set[str]:
    """Signs in, and opens every page, script and style sheet that the home page links to."""
    with httpx.Client(base_url=url, follow_redirects=True, timeout=120, trust_env=False) as browser:
        form = browser.get("/")
        token = re.findall(r'csrfmiddlewaretoken" value="(\w+)', form.text)[0]
        fields = {"login": account["email"], "password": account["password"], "csrfmiddlewaretoken": token}
        home = browser.post(form.url, data=fields).raise_for_status()
        if home.url.path != "/":
            sys.exit(f"{account['email']} could not sign in.")
        paths = set(re.findall(r'(?:href|src)="(/[^"#&]*)', home.text))
        for path in sorted(paths):
            browser.get(path).raise_for_status()
    return paths


def memory(launcher: psutil.Process) -> Counter[str]:
    """Proportional set size in MB: a page that several processes share is counted once, among them."""
    sizes = Counter({"launcher": launcher.memory_full_info().pss // MB})
    for child in launcher.children():
        with suppress(psutil.NoSuchProcess):
            family = [child, *child.children(recursive=True)]
            sizes[child.name()] += sum(each.memory_full_info().pss for each in family) // MB
    return sizes


def report(launcher: psutil.Process, demo: dict, idle: float) -> None:
    paths = set().union(*(visit(demo["url"], account) for account in demo["accounts"]))
    print(f"  {len(demo['accounts'])} accounts signed in, and {len(paths)} pages and files answered.")
    time.sleep(idle)
    samples = [time.sleep(2) or memory(launcher) for _ in range(5)]
    total = statistics.median(sample.total() for sample in samples)
    print(f"  Idle memory: {total} MB, the median of five. The last: {dict(samples[-1].most_common())}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ways", default="wheel,git")
    parser.add_argument("--idle", type=float, default=70, help="seconds of quiet before memory is read")
    options = parser.parse_args()
    for way in options.ways.split(","):
        print(f"{way}:", flush=True)
        with tempfile.TemporaryDirectory(prefix="auditplatform-install-") as name:
            folder = Path(name)
            with running_demo(install(way, folder), folder / "home") as (launcher, demo):
                report(launcher, demo, options.idle)


if __name__ == "__main__":
    main()
