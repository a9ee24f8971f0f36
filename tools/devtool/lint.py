"""clang-format, clang-tidy, ruff and mypy. What clang-tidy has passed is not checked again until it changes."""

from __future__ import annotations

import json
import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from . import dependencies
from .common import CORES, ROOT, DevError, cache_folder, digest, project_files, run, say

INCLUDE = re.compile(rb'^\s*#\s*include\s*"([^"]+)"', re.MULTILINE)


@dataclass(frozen=True)
class Unit:
    """One entry of compile_commands.json. In a unity build its source includes several of the project's."""

    source: Path
    words: list[str]

    def inputs(self) -> list[Path]:
        """The source and the project's files that it reaches. The pinned toolchain stands for the other headers."""
        folders = [Path(word[2:]) for word in self.words if word.startswith("-I")]
        found = [self.source]
        for path in found:
            for name in INCLUDE.findall(_content(path)):
                places = (folder / name.decode() for folder in [path.parent, *folders])
                header = next((place.resolve() for place in places if place.is_file()), None)
                if header and header not in found:
                    found.append(header)
        return found

    def key(self) -> str:
        # Only the names of macros count, as their values are paths, which differ from clone to clone.
        macros = sorted(word.partition("=")[0] for word in self.words if word.startswith("-DSPATE"))
        settings: list[str | bytes] = [dependencies.LINTERS, dependencies.TOOLCHAIN, _content(ROOT / ".clang-tidy")]
        return digest(*settings, *macros, *map(_content, self.inputs()))


@cache
def _content(path: Path) -> bytes:
    return path.read_bytes()


def _tidy(unit: Unit, build: Path) -> bool:
    passed = cache_folder() / "lint" / unit.key()
    if passed.exists():
        return True
    command = [str(dependencies.linters() / "bin/clang-tidy"), "--quiet", "-p", str(build), str(unit.source)]
    # The compiler's own warnings are the build's business.
    done = subprocess.run([*command, "--extra-arg=-w"], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        say(done.stdout or done.stderr)
        return False
    passed.parent.mkdir(parents=True, exist_ok=True)
    passed.touch()
    return True


def _tidy_all(sources: list[Path], build: Path) -> None:
    entries = json.loads((build / "compile_commands.json").read_text())
    units = [Unit(Path(entry["file"]), shlex.split(entry["command"])) for entry in entries]
    unit_of = {path: unit for unit in units if unit.source.exists() for path in unit.inputs()}
    chosen = list({unit_of[source].source: unit_of[source] for source in sources if source in unit_of}.values())
    unbuilt = sorted(set(sources) - set(unit_of))
    for source in unbuilt:
        say(f"clang-tidy: {source.relative_to(ROOT)} is not checked, as {build} doesn't compile it")
    with ThreadPoolExecutor(CORES) as pool:
        results = list(pool.map(lambda unit: _tidy(unit, build), chosen))
    if not all(results):
        raise DevError(f"clang-tidy found faults in {results.count(False)} of {len(results)} units")
    say(f"clang-tidy: {len(sources) - len(unbuilt)} files are clean")


def lint(paths: list[str], build: Path) -> None:
    tools = dependencies.linters() / "bin"
    if unknown := [path for path in paths if not project_files(path)]:
        raise DevError(f"{ROOT} has no file to lint at {', '.join(unknown)}")
    files = project_files(*paths)
    code = [path for path in files if path.suffix in (".cpp", ".hpp")]
    python = [path for path in files if path.suffix == ".py" or path == ROOT / "tools/dev"]
    if code:
        run([tools / "clang-format", "--dry-run", "--Werror", *code])
    if python:
        run([tools / "ruff", "check", "--quiet", *python])
        run([tools / "ruff", "format", "--quiet", "--diff", *python])
    if typed := [path for path in python if not path.is_relative_to(ROOT / "tests")]:
        run([tools / "mypy", *typed])
    _tidy_all([path for path in code if path.suffix == ".cpp"], build)
