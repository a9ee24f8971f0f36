"""What the editor tests talk to: a client of the Language Server Protocol, and a TextMate engine."""

from __future__ import annotations

from pathlib import Path

from . import dependencies
from .common import DevError, run, say

WHEELS = "pygls==2.1.1 lsprotocol==2025.0.0 babi==1.8.0 onigurumacffi==1.5.0"


def try_to_install_editor_clients() -> None:
    """The tests find them in the cache folder, and count as skipped where they can't be had."""

    def install(prefix: Path) -> None:
        run([dependencies.toolchain() / "bin/python", "-m", "venv", prefix])
        run([prefix / "bin/python", "-m", "pip", "install", "--quiet", "--only-binary=:all:", *WHEELS.split()])

    try:
        dependencies._install_once("editor-clients", WHEELS, install)
    except DevError as error:
        say(f"Going on without the editor clients: {error}")
