"""Builds, tests and lints Spate with its pinned dependencies."""

from __future__ import annotations

import argparse
import os
import subprocess
from pathlib import Path

from . import dependencies
from .build import build, environment
from .bundle import bundle
from .common import CORES, ROOT, DevError, run, say
from .editor_clients import try_to_install_editor_clients
from .lint import lint
from .testing import find_programs, run_tests

DEMO_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def _demo(options: argparse.Namespace) -> bool:
    hub = build(targets=["spate", "spate-hub"]) / "bin/spate-hub"
    say(f"\nAsking {DEMO_MODEL}: {options.prompt}")
    return (
        subprocess.run([hub, "chat", "--temperature=0", "--", DEMO_MODEL, options.prompt], check=False).returncode == 0
    )


def _build(options: argparse.Namespace) -> bool:
    build(options.preset, options.targets)
    return True


def _install(options: argparse.Namespace) -> bool:
    folder = build(targets=["spate_installed"])
    run(["cmake", "--install", folder, "--prefix", options.prefix.resolve()], environment())
    return True


def _package(_: argparse.Namespace) -> bool:
    run(["cpack", "--config", build(targets=["spate_installed"]) / "CPackConfig.cmake"], environment())
    return True


def _exec(options: argparse.Namespace) -> bool:
    try:
        os.execvpe(options.program, [options.program, *options.arguments], environment())
    except OSError as error:
        raise DevError(f"cannot run {options.program}: {error.strerror}") from error


def _test(options: argparse.Namespace) -> bool:
    oracle = dependencies.oracle_python()
    dependencies.try_to_install_test_programs()
    try_to_install_editor_clients()
    folder = build(options.preset)
    # The toolchain has a software driver, so a machine on which these are missing is broken, and mustn't skip.
    required = os.environ.get("SPATE_REQUIRE_BACKENDS", "vulkan,webgpu")
    env = {**environment(), "SPATE_ORACLE_PYTHON": str(oracle), "SPATE_REQUIRE_BACKENDS": required}
    env["PYTHONPATH"] = str(dependencies.oracle_modules())
    return run_tests(find_programs(folder, options.programs), env, CORES, options.filter)


def _lint(options: argparse.Namespace) -> bool:
    lint(options.paths, options.build.resolve() if options.build else build())
    return True


def _bundle(options: argparse.Namespace) -> bool:
    bundle(build(), options.output, options.programs, options.slang)
    return True


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tools/dev", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    preset = argparse.ArgumentParser(add_help=False)
    preset.add_argument("--preset", default="release", help="a preset of CMakePresets.json (default: release)")

    command = commands.add_parser("demo", help="build, download a small chat model, and answer a prompt")
    command.add_argument("prompt", nargs="?", default="What is the capital of France?")
    command.set_defaults(action=_demo)

    command = commands.add_parser("build", parents=[preset], help="leave spate and spate-hub in build/bin")
    command.add_argument("targets", nargs="*", help="CMake targets (default: all)")
    command.set_defaults(action=_build)

    command = commands.add_parser("install", help="build, and install the programs, headers and libraries")
    command.add_argument("prefix", type=Path, help="the folder to install into, which may be moved afterwards")
    command.set_defaults(action=_install)

    command = commands.add_parser("package", help="build, and pack the same files into an archive in build")
    command.set_defaults(action=_package)

    command = commands.add_parser("exec", help="run a program, such as cmake, with the pinned dependencies in reach")
    command.add_argument("program")
    command.add_argument("arguments", nargs=argparse.REMAINDER)
    command.set_defaults(action=_exec)

    command = commands.add_parser("test", parents=[preset], help="build, and run the tests")
    command.add_argument("programs", nargs="*", help="only the test programs whose names hold one of these words")
    command.add_argument("--filter", help="only the cases that match this GoogleTest filter")
    command.set_defaults(action=_test)

    command = commands.add_parser("lint", help="run clang-format, clang-tidy, ruff and mypy")
    command.add_argument("paths", nargs="*", help="files or folders (default: all)")
    command.add_argument("--build", type=Path, help="take the compile commands from this folder, and build nothing")
    command.set_defaults(action=_lint)

    command = commands.add_parser("bundle", help="write one script that tests and benchmarks on a GPU machine")
    command.add_argument("-o", "--output", type=Path, default=ROOT / "build/spate-gpu.sh")
    command.add_argument("programs", nargs="*", help="only the test programs whose names hold one of these words")
    command.add_argument("--slang", action="store_true", help="add Slang, which is large, for the tests that need it")
    command.set_defaults(action=_bundle)
    return parser


def main() -> int:
    options = _parser().parse_args()
    try:
        return 0 if options.action(options) else 1
    except DevError as error:
        say(f"tools/dev: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
