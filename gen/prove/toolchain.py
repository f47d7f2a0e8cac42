"""GNU's assembler and disassembler. What they make of a file is what gets proved."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Collection
from functools import cache
from pathlib import Path

from .builds import Build
from .errors import ProofError, SetupError
from .machine.base import Instruction, Program

_INSTRUCTION = re.compile(
    r"^ *([0-9a-f]+):\t([0-9a-f ]+?) *\t(\S+)[ \t]*(.*?)(?:\t([0-9a-f]+: (?:R|IMAGE)_.*))?$", re.M
)
_SECTION = re.compile(r"^ *\d+ (\.r[o]?data\S*) +(\w+) +\w+ +\w+ +(\w+) +2\*\*(\d+) +(.*)$", re.M)


def _run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    environment = os.environ | {"LC_ALL": "C"}
    return subprocess.run(
        command, capture_output=True, text=True, errors="replace", env=environment
    )


@cache
def tool(build: Build, name: str) -> str:
    """The path of the target's gcc, or of one of its binutils."""
    if path := shutil.which(f"{build.triple}-{name}"):
        return path
    native, gcc = shutil.which(name), shutil.which("gcc")
    if native and gcc:
        host, wanted = _run(gcc, "-dumpmachine").stdout.split("-"), build.triple.split("-")
        if host[0] == wanted[0] and "linux" in host and "linux" in wanted:
            return native
    package = "gcc-mingw-w64-x86-64" if "mingw" in build.triple else f"gcc-{build.triple}"
    raise SetupError(
        f"proving {build.name} needs {build.triple}-{name}; "
        f"on Debian, install {package.replace('_', '-')}"
    )


def assemble(build: Build, source: Path, output: Path, symbols: Collection[str]) -> None:
    gcc = tool(build, "gcc")
    done = _run(gcc, *build.assembler_flags, "-g", "-c", source.absolute(), "-o", output)
    if done.returncode:
        errors = [line for line in done.stderr.splitlines() if "rror" in line]
        raise ProofError(f"the file does not assemble: {(errors or [done.stderr])[0].strip()}")
    for line in _run(
        tool(build, "nm"), "--extern-only", "--defined-only", output
    ).stdout.splitlines():
        if (name := line.split()[-1]) not in symbols:
            raise ProofError(f"the file defines {name}, which the manifest does not list")


def _dump(build: Build, object_file: Path, *options: str) -> str:
    done = _run(tool(build, "objdump"), *build.disassembler_flags, "-w", *options, object_file)
    if done.returncode:
        raise ProofError(f"the object cannot be read: {done.stderr.strip()}")
    return done.stdout


def disassemble(build: Build, object_file: Path, symbol: str) -> Program:
    text = _dump(build, object_file, "-h", "-r", "-z", f"--disassemble={symbol}")
    headers, found, code = text.partition(f" <{symbol}>:\n")
    instructions = [
        Instruction(int(address, 16), mnemonic, operands.strip(), encoding, relocation)
        for address, encoding, mnemonic, operands, relocation in _INSTRUCTION.findall(code)
    ]
    if not found or not instructions:
        raise ProofError("the file does not define this function")
    # No byte may go unseen: a line that the pattern missed would be an instruction skipped.
    end = int(headers.rsplit("\n", 1)[-1], 16)
    for instruction in instructions:
        if instruction.address != end:
            raise ProofError("the disassembly has a gap", [(end, "")])
        end += len(instruction.encoding.replace(" ", "")) // 2

    if build.triple.startswith("arm-"):
        _check_state(build, object_file, symbol, instructions)

    image = object_file.read_bytes()
    constants = {
        name: (image[int(offset, 16) :][: int(size, 16)], 1 << int(alignment))
        for name, size, offset, alignment, flags in _SECTION.findall(headers)
        if "READONLY" in flags and "CONTENTS" in flags and "RELOC" not in flags
    }
    return Program(instructions, constants)


def _check_state(build: Build, object_file: Path, symbol: str, code: list[Instruction]) -> None:
    """objdump takes ARM or Thumb from marks in the file; a processor, from the address called."""
    table = _run(tool(build, "readelf"), "--syms", "--wide", object_file).stdout
    entry = re.search(rf": (\w+) +\w+ FUNC .* {symbol}$", table, re.M)
    for instruction in code:
        is_thumb = len(instruction.encoding.split()[0]) == 4
        if not entry or int(entry[1], 16) & 1 != is_thumb:
            remark = instruction.address, ""
            raise ProofError("the code is not in the instruction set of its symbol", [remark])


def line_numbers(build: Build, object_file: Path, symbol: str) -> dict[int, int]:
    """The source line of each address. This is slow, and only failures need it."""
    lines, current = {}, 0
    for text in _dump(build, object_file, "-l", f"--disassemble={symbol}").splitlines():
        if found := _INSTRUCTION.match(text):
            lines[int(found[1], 16)] = current
        elif found := re.fullmatch(r".*:(\d+)(?: \(discriminator \d+\))?", text):
            current = int(found[1])
    return lines
