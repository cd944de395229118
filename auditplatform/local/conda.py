"""Installs one conda-forge package. It is a program of its own, since rattler keeps its threads and memory."""

import asyncio
import sys
import tempfile
from pathlib import Path

import rattler


async def install(spec: str, prefix: Path) -> None:
    with tempfile.TemporaryDirectory(dir=prefix.parent) as cache:
        records = await rattler.solve(
            ["conda-forge"],
            [spec],
            gateway=rattler.Gateway(cache_dir=Path(cache, "index")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=Path(cache, "packages"), show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1], Path(sys.argv[2])))
