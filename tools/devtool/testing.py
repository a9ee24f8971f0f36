"""Runs the test programs, and counts what passed, failed and was skipped."""

from __future__ import annotations

import json
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from .common import DevError

SECONDS_ALLOWED = 1800
# They take minutes, so they start first.
SLOWEST = ["test_tools_serve", "test_models"]


@dataclass
class Outcome:
    passed: int = 0
    failures: list[str] = field(default_factory=list)
    skip_reasons: list[str] = field(default_factory=list)


def _read_report(report: Path) -> Outcome:
    outcome = Outcome()
    for suite in json.loads(report.read_text(errors="replace"))["testsuites"]:
        for case in suite["testsuite"]:
            if "failures" in case:
                messages = "\n".join(failure["failure"] for failure in case["failures"][:5])
                outcome.failures.append(f"FAILED {suite['name']}.{case['name']}\n{messages[:4000]}")
            elif case["result"] == "COMPLETED":
                outcome.passed += 1
            else:
                # The message starts with a line that holds the test's place.
                message = case.get("skipped", [{}])[0].get("message", "")
                outcome.skip_reasons.append(message.partition("\n")[2].strip() or "no reason given")
    return outcome


def _run_program(program: Path, env: Mapping[str, str], options: list[str]) -> Outcome:
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch) / "report.json"
        command = ["timeout", str(SECONDS_ALLOWED), str(program), f"--gtest_output=json:{report}", *options]
        done = subprocess.run(
            command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
        )
        finished = report.exists()
        outcome = _read_report(report) if finished else Outcome()
    if (done.returncode != 0 and not outcome.failures) or not finished:
        tail = done.stdout.decode(errors="replace")[-3000:]
        outcome.failures.append(f"FAILED {program.name}, which ended with status {done.returncode}:\n{tail}")
    counts = f"{outcome.passed:4} ok {len(outcome.failures):3} failing {len(outcome.skip_reasons):4} not run"
    print("\n".join([f"{program.name:36} {counts} {time.monotonic() - started:6.1f} s", *outcome.failures]), flush=True)
    return outcome


def run_tests(programs: list[Path], env: Mapping[str, str], jobs: int, pattern: str | None = None) -> bool:
    if not programs:
        raise DevError("there is no such test program")
    options = [f"--gtest_filter={pattern}"] if pattern else []
    programs = sorted(programs, key=lambda program: program.name not in SLOWEST)
    with ThreadPoolExecutor(jobs) as pool:
        outcomes = list(pool.map(lambda program: _run_program(program, env, options), programs))
    reasons = Counter(reason for outcome in outcomes for reason in outcome.skip_reasons)
    for reason, count in reasons.most_common():
        print(f"{count:4} not run: {reason}")
    passed = sum(outcome.passed for outcome in outcomes)
    failed = sum(len(outcome.failures) for outcome in outcomes)
    print(f"{passed} passed, {failed} failed, {sum(reasons.values())} skipped", flush=True)
    return failed == 0 and passed > 0


def find_programs(folder: Path, words: list[str]) -> list[Path]:
    """The test programs of a build or a bundle whose names hold any of the words; with no words, all."""
    programs = sorted((folder / "tests/bin").glob("test_*"))
    return [program for program in programs if not words or any(word in program.name for word in words)]
