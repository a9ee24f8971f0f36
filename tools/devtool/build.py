"""Configures and builds with the pinned toolchain."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from . import dependencies
from .common import CORES, ROOT, cache_folder, digest, run


def environment() -> dict[str, str]:
    prefix = dependencies.toolchain()
    prefixes = [prefix, prefix / "targets/x86_64-linux", dependencies.slang(), dependencies.clang()]
    prefixes += dependencies.debian_libraries()
    return {
        **os.environ,
        "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
        "CXX": str(prefix / "bin/x86_64-conda-linux-gnu-g++"),
        "CMAKE_PREFIX_PATH": os.pathsep.join(map(str, prefixes)),
        "SPATE_MISAKI_DIR": str(dependencies.lexicons()),
        "SPATE_LICENCES_DIR": str(dependencies.licence_texts()),
        "LDFLAGS": f"-fuse-ld=mold -Wl,-rpath,{prefix / 'lib'} -L{prefix / 'lib'}",
        # Keyed by content and by paths relative to the checkout, so a second clone compiles nothing again.
        "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
        "CCACHE_DIR": str(cache_folder() / "ccache"),
        "CCACHE_BASEDIR": str(ROOT),
        "CCACHE_NOHASHDIR": "1",
        "CCACHE_DEPEND": "1",
    }


def build(preset: str = "release", targets: Sequence[str] = ()) -> Path:
    """Builds the targets, or everything, and gives the build folder."""
    env = environment()
    cmake = dependencies.toolchain() / "bin/cmake"
    folder = ROOT / ("build" if preset == "release" else f"build-{preset}")
    stamp = folder / "spate-recipe"
    recipe = digest(
        str(ROOT), env["CMAKE_PREFIX_PATH"], dependencies.TOOLCHAIN, (ROOT / "CMakePresets.json").read_text()
    )
    if not stamp.exists() or stamp.read_text() != recipe:
        run([cmake, "--preset", preset, "--fresh", "--log-level=WARNING"], env)
        stamp.write_text(recipe)
    chosen = ["--target", *targets] if targets else []
    run([cmake, "--build", folder, "--parallel", str(CORES), *chosen], env)
    return folder
