"""Places, and running programs."""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CORES = len(os.sched_getaffinity(0))


class DevError(Exception):
    """Ends the command with this message."""


def cache_folder() -> Path:
    """The same folder as the programs' own cache."""
    if own := os.environ.get("SPATE_CACHE_DIR"):
        return Path(own).resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "spate"


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def digest(*parts: str | bytes) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return total.hexdigest()


def run(command: Sequence[str | Path], env: Mapping[str, str] | None = None) -> None:
    """Runs in the checkout. The output goes to standard error, which leaves standard output to results."""
    status = subprocess.run(command, env=env, cwd=ROOT, stdout=sys.stderr, check=False).returncode
    if status != 0:
        raise DevError(f"{Path(command[0]).name} failed with status {status}")


def output_of(command: Sequence[str | Path]) -> str:
    return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout


def project_files(*patterns: str) -> list[Path]:
    """What git tracks, or would, under the given paths."""
    listing = output_of(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *patterns])
    return sorted({ROOT / name for name in listing.split("\0") if name and (ROOT / name).is_file()})
