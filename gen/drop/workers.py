"""Generating a drop's files side by side."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_AT_MOST = 4
"""Each worker holds a whole file's instructions, so more would cost more memory than time."""

_task: Callable[[int], Any]
"""In a worker: what it inherited from the process that forked it."""


def available() -> int:
    """Workers inherit the catalogue's functions by forking, which is safe only on Linux."""
    return min(len(os.sched_getaffinity(0)), _AT_MOST) if sys.platform == "linux" else 1


@contextmanager
def results(work: Callable[[T], R], items: Sequence[T], processes: int) -> Iterator[Iterator[R]]:
    """`work` of each item, in order."""

    def task(index: int) -> R:
        with _collector_paused():
            return work(items[index])

    if min(processes, len(items)) < 2:
        yield map(task, range(len(items)))
        return
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _start, (task,))
    try:
        yield pool.map(_run, range(len(items)))
    finally:
        pool.shutdown(cancel_futures=True)


def _start(task: Callable[[int], Any]) -> None:
    global _task
    _task = task
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A worker whose parent was killed would otherwise wait for work for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(index: int) -> Any:
    return _task(index)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Instructions form no cycles, and searching them for some takes a fifth of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
