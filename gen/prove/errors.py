"""The two ways in which proving stops."""

from collections.abc import Iterable


class SetupError(Exception):
    """Nothing can be said: a tool is missing, or the manifest is broken."""


class ProofError(Exception):
    """The kernel is wrong, or the rules cannot show that it is right."""

    def __init__(self, reason: str, remarks: Iterable[tuple[int, str]] = ()) -> None:
        super().__init__(reason)
        self.reason = reason
        self.remarks = list(remarks)
        """Addresses of the instructions at fault, the likeliest first, with a word on each."""
