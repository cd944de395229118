"""benchmarks/installs.py installs the wheel for real, and runs the demo from it."""

from hatchling.builders.wheel import WheelBuilder

from tests.support.corpus import CHECKOUT

NOT_THE_SITE = {"tests", "benchmarks"}
ASSETS = {"templates", "static"}
FOLDERS = {file.parent.name for file in CHECKOUT.glob("*/__init__.py")} - NOT_THE_SITE | ASSETS


def test_the_wheel_holds_every_module_template_static_file_migration_and_data_file():
    files = [file for folder in FOLDERS for file in (CHECKOUT / folder).rglob("*") if file.is_file()]
    paths = [file.relative_to(CHECKOUT) for file in files if "__pycache__" not in file.parts]
    expected = {f"auditplatform/{path}" if path.parts[0] in ASSETS else str(path) for path in paths}
    assert {"auditplatform/templates/base.html", "auditplatform/demo/lenient/truth.csv"} < expected

    held = {file.distribution_path for file in WheelBuilder(str(CHECKOUT)).recurse_included_files()}

    assert held == expected


def test_the_image_is_built_from_all_that_and_nothing_else():
    lines = (CHECKOUT / ".dockerignore").read_text().splitlines()

    assert "*" in lines
    allowed = {line.removeprefix("!") for line in lines if line.startswith("!")}
    assert allowed == FOLDERS | {"pyproject.toml", "constraints.txt", "README.md"}
