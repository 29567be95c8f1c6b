"""Install the peers, run the benchmarks and write docs/performance.md.

    python scripts/benchmark.py [PART ...]

The peers go into an environment of their own, `.venv-benchmark`. Name parts to measure only those;
the page keeps its other sections. It needs Linux on x86, a clone with its history, CIFAR-10 and
Musk, and a quiet machine. A part that fails keeps what it has measured, and the others still run.
"""

import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv-benchmark"
PEERS = (
    "catboost==1.2.10",
    "xrfm==0.4.5",
    "cyanure==1.2.2",
    "scikit-learn-intelex==2026.2.0",
    "MKLpy==0.6",
    "torch==2.13.0",
)


def main() -> int:
    if {"-h", "--help"} & set(sys.argv):
        print(__doc__)
        return 0
    python = ENVIRONMENT / "bin" / "python"
    if not python.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    install = ["-m", "pip", "install", "--quiet", "--requirement", "requirements.lock", *PEERS]
    for arguments in (install, ["-m", "scripts.benchmarks", *sys.argv[1:]]):
        if status := subprocess.call([python, *arguments], cwd=ROOT):
            return status
    return 0


if __name__ == "__main__":
    sys.exit(main())
