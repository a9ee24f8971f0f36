"""Our times and the peers', as a table in Markdown."""

from __future__ import annotations

from .cases import GOALS, IN_A_GRAPH, Case, Goal, Result

# A peer's graph has a row of its own when it takes less than this share of the plain calls' time.
NOTABLY_FASTER = 0.95


def _microseconds(seconds: float) -> str:
    return f"{seconds * 1e6:,.1f}"


def _cell(ours: Result | None, peer: Result | None, goal: float | None) -> str:
    if ours is None or ours.error:
        return "failed" if ours else "not run"
    if peer is None:
        return f"{_microseconds(ours.seconds)} µs"
    ratio = peer.seconds / ours.seconds
    verdict = "" if goal is None else f", {'meets' if ratio >= goal else 'misses'} {goal}"
    return f"**{ratio:.2f}** ({_microseconds(ours.seconds)} µs){verdict}"


def _rows(case: Case, goals: list[Goal], results: dict[str, Result], backends: list[str]) -> list[list[str]]:
    peers = {name: result for name, result in results.items() if name not in backends and not result.error}

    def is_shown(peer: Result) -> bool:
        plain = peers[peer.runner.removesuffix(IN_A_GRAPH)]
        return peer is plain or peer.seconds < NOTABLY_FASTER * plain.seconds

    def row(peer: Result | None) -> list[str]:
        name, time = (peer.runner, _microseconds(peer.seconds)) if peer else ("none", "")
        ratios = next((goal.ratios for goal in goals if goal.peer == name), {})
        cells = [_cell(results.get(backend), peer, ratios.get(backend)) for backend in backends]
        return [f"{case.benchmark} {case.dtype}", case.shape, name, time, *cells]

    return [row(peer) for peer in peers.values() if is_shown(peer)] or [row(None)]


def format_table(cases: list[Case], results: list[Result], backends: list[str]) -> str:
    """A ratio is our speed over the peer's."""
    heading = ["Work", "Shape", "Peer", "Peer's µs", *backends]
    rows = [heading, ["---"] * len(heading)]
    for case in cases:
        goals = [goal for goal in GOALS if goal.case_among(cases) == case]
        rows += _rows(case, goals, {result.runner: result for result in results if result.case == case}, backends)
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
