"""Install conda-forge packages on a machine with no conda: install_packages.py PREFIX SPEC..."""

import asyncio
import sys
from pathlib import Path

import rattler


async def install(prefix: Path, specs: list[str]) -> None:
    # Only the lenient parser takes conda's name=version=build.
    wanted = [rattler.MatchSpec(spec, strict=False) for spec in specs]
    records = await rattler.solve(
        ["conda-forge"], wanted, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, target_prefix=prefix, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1]), sys.argv[2:]))
