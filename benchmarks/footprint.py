"""What a product takes before anyone has asked anything: time to start, memory and disk."""

import asyncio
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path
from statistics import median

from benchmarks.server import MIB, Server, output_of

IDLE_SECONDS = 1


@dataclass(frozen=True, slots=True)
class Environment:
    packages: dict[str, str]
    mib: float


@dataclass(frozen=True, slots=True)
class Footprint:
    start_seconds: float
    idle_mib: float
    install_mib: float
    packages: int


def environment_of(python: Path) -> Environment:
    """Everything that is installed for that interpreter. The size leaves out bytecode."""
    ask = [str(python), "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"]
    folder = Path(output_of(ask, env={}).strip())
    files = (path for path in folder.rglob("*") if path.suffix != ".pyc" and path.is_file())
    return Environment(
        packages={each.name: each.version for each in distributions(path=[str(folder)])},
        mib=sum(path.stat().st_size for path in files) / MIB,
    )


async def footprints(products: list[tuple[Server, Environment]], *, starts: int) -> list[Footprint]:
    """Starts the servers in turn. Each must have run before, so that it has a database and bytecode."""
    rounds = [[await _start(server) for server, _ in products] for _ in range(starts)]
    return [
        Footprint(
            start_seconds=median(seconds for seconds, _ in samples),
            idle_mib=median(memory for _, memory in samples),
            install_mib=environment.mib,
            packages=len(environment.packages),
        )
        for (_, environment), *samples in zip(products, *rounds, strict=True)
    ]


async def _start(server: Server) -> tuple[float, float]:
    async with server.running() as seconds:
        await asyncio.sleep(IDLE_SECONDS)
        return seconds, server.memory_mib()
