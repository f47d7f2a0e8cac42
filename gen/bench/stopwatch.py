"""Cycles by the wall clock.

Other work on the machine only ever adds time, so a low percentile of many short samples repeats
well where a median does not. A chain of additions, sampled in the same rounds, gives the clock
rate: no performance counter is needed, and turbo modes are accounted for.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .floors import rate_job
from .jobs import Job, Reading, ask

PERCENTILE = 2
_MILLISECONDS_A_JOB = 20
_MIN_MILLISECONDS = 200


def percentile(samples: Sequence[float], rank: float) -> float:
    return sorted(samples)[int((len(samples) - 1) * rank / 100)]


@dataclass(frozen=True)
class Stopwatch:
    processes: int
    """Each lays memory out differently; a job's best one counts."""

    def __call__(self, executable: Path, jobs: Sequence[Job]) -> list[Reading]:
        runs = [self._cycles(executable, jobs) for _ in range(self.processes)]
        return [Reading(min(cycles)) for cycles in zip(*runs, strict=True)]

    def _cycles(self, executable: Path, jobs: Sequence[Job]) -> list[float]:
        everything = [rate_job(jobs[0].program, "clock"), *jobs]
        budget = max(_MIN_MILLISECONDS, _MILLISECONDS_A_JOB * len(jobs))
        lines = ask(executable, everything, "time", str(budget))
        cycle, *times = (
            percentile([float(word) for word in line.split()], PERCENTILE) / job.task.operations
            for job, line in zip(everything, lines, strict=True)
        )
        return [time / cycle for time in times]
