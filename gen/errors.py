"""The one exception that means "the request is at fault, not montgen"."""

from collections.abc import Iterable
from difflib import get_close_matches


class UsageError(Exception):
    """Bad input. The command line prints the message, one line long, and exits with status 2."""


def unknown(kind: str, name: str, known: Iterable[str]) -> UsageError:
    """The error for a misspelt name, with the nearest right one."""
    names = list(dict.fromkeys(known))
    nearest = get_close_matches(name.lower(), names, n=1, cutoff=0.5)
    hint = f"did you mean {nearest[0]}? " if nearest else ""
    return UsageError(f"unknown {kind} {name!r}; {hint}(known: {', '.join(names) or 'none'})")
