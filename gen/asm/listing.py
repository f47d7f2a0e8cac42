"""Lay out instructions and their comments in columns."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from .ir import Code, Instruction, Label

INDENT = " " * 8
_NOTE_COLUMN = 55


def gnu_label(label: Label) -> str:
    """Numbers are the only local labels that ELF, Mach-O and COFF spell alike.

    They start at 2 because Intel syntax would read `1b` as a binary constant.
    """
    return str(label.depth + 2)


def listing(
    code: Code,
    text: Callable[[Instruction], tuple[str, Sequence[str]]],
    label: Callable[[Label], str] = gnu_label,
    comment: str = "/* {} */",
) -> str:
    def lines() -> Iterator[str]:
        for item in code:
            if isinstance(item, Label):
                yield f"{label(item)}:"
                continue
            if item.heading:
                yield ""
                yield from (INDENT + comment.format(line) for line in item.heading.splitlines())
            mnemonic, operands = text(item)
            line = f"{INDENT}{mnemonic:7} {', '.join(operands)}".rstrip()
            yield f"{line:{_NOTE_COLUMN}} {comment.format(item.note)}" if item.note else line

    return "\n".join(lines())
