"""Arrays in memory, indexed the same way whether or not a loop is moving their pointer."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from .ir import Mem, Reg

CALLER = "the caller's memory"
"""One region for all arguments, because the result may overlap the operands."""


@dataclass(eq=False)
class Pointer:
    """A register that holds an address, `ahead` bytes past the place where it started."""

    reg: Reg
    ahead: int = 0
    strides: dict[str, int] = field(default_factory=dict)
    """Bytes that each enclosing loop adds in a pass, by the name of its index."""


@dataclass(frozen=True)
class Words:
    """Elements `first` to `first + count` of the array `name`, each `size` bytes long."""

    name: str
    pointer: Pointer
    start: int
    size: int
    count: int
    region: str
    first: int = 0

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Mem:
        if not 0 <= index < self.count:
            raise IndexError(f"{self.name} has no element {self.first + index}")
        offset = self.offset(index) - self.pointer.ahead
        return Mem(self.pointer.reg, offset, self.size, self.region, self._label(index))

    def __iter__(self) -> Iterator[Mem]:
        return (self[index] for index in range(self.count))

    def __str__(self) -> str:
        return f"{self.name}[{self._index(0)} .. {self._index(self.count - 1)}]"

    def offset(self, index: int) -> int:
        """Bytes from where the pointer started to an element."""
        return self.start + (self.first + index) * self.size

    def part(self, first: int, count: int | None = None) -> Words:
        """`count` elements from `first` on, or all the rest."""
        count = self.count - first if count is None else count
        if not 0 <= first <= first + count <= self.count:
            raise IndexError(f"{self.name} has no {count} elements from {self.first + first}")
        return replace(self, first=self.first + first, count=count)

    def named(self, name: str) -> Words:
        """The same elements as an array of their own, for the comments' sake."""
        return replace(self, name=name, start=self.offset(0), first=0)

    def sized(self, size: int) -> Words:
        """The same bytes as elements of another size. A last, partial element counts."""
        count = -(-self.count * self.size // size)
        return replace(self.named(self.name), size=size, count=count)

    def _index(self, index: int) -> str:
        if not self.pointer.strides:
            return str(self.first + index)
        steps = {name: stride // self.size for name, stride in self.pointer.strides.items()}
        terms = [name if step == 1 else f"{step}{name}" for name, step in steps.items() if step]
        if self.first + index or not terms:
            terms.append(str(self.first + index))
        return "+".join(terms).replace("+-", "-")

    def _label(self, index: int) -> str:
        return f"{self.name}[{self._index(index)}]"
