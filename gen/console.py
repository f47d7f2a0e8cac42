"""What the commands show: notices, tables and progress."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count

from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table

_LOG_INTERVAL = 5.0


def notice(text: str) -> None:
    print(f"note: {text}", file=sys.stderr)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(*headings, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for row in rows:
        table.add_row(*row)
    Console(markup=False, width=None if sys.stdout.isatty() else 200).print(table)


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[[str], None]]:
    """Yield a function to call after each step. A terminal gets a bar, a log occasional lines."""
    console = Console(stderr=True)
    if console.is_terminal:
        columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
        with Progress(*columns, console=console, transient=True) as bar:
            task = bar.add_task(title, total=total)
            yield lambda _: bar.advance(task)
        return

    steps, last_shown = count(1), time.monotonic()

    def log(name: str) -> None:
        nonlocal last_shown
        step = next(steps)
        if time.monotonic() - last_shown > _LOG_INTERVAL:
            print(f"{title} {step}/{total}: {name}", file=sys.stderr, flush=True)
            last_shown = time.monotonic()

    yield log
