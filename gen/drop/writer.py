"""Replace a drop on disk: all of it or none of it, and nothing that is not ours."""

from __future__ import annotations

import hashlib
import json
import signal
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath

from ..errors import UsageError

MANIFEST = "manifest.json"


def digest(content: bytes) -> str:
    """Blind to line ends, which git may convert."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def check_folder(folder: Path) -> None:
    """Refuse at once what `write` would only refuse after the generator has run."""
    with _reported(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise UsageError(f"cannot write a drop to {str(folder)!r}: {nearest.name!r} is a file")
        tempfile.TemporaryFile(dir=nearest).close()


def write(folder: Path, files: Mapping[str, str]) -> list[str]:
    """Write the files, remove the earlier drop's others, and return notices for the user."""
    with _reported(folder):
        earlier = _earlier_files(folder)
        for name in files:
            if (folder / name).is_dir() or (_exists(folder / name) and name not in earlier):
                raise UsageError(
                    f"{str(folder / name)!r} is in the way and montgen did not write it: "
                    "move it, or choose another folder"
                )
        left_over = [name for name in earlier if name not in files and (folder / name).is_file()]
        stale = [n for n in left_over if digest((folder / n).read_bytes()) == earlier[n]]

        folder.mkdir(parents=True, exist_ok=True)
        with _uninterrupted(), tempfile.TemporaryDirectory(prefix=".montgen-", dir=folder) as stage:
            _swap(folder, Path(stage), files, stale)
            for name in stale:
                _prune(folder, name)
    return [
        f"{name} is stale but was edited, so it is kept" for name in left_over if name not in stale
    ]


def edited_files(folder: Path) -> list[str]:
    """The files of the drop in this folder that are no longer as they were written."""
    with _reported(folder):
        earlier = _earlier_files(folder) if folder.is_dir() else {}
        present = [name for name in earlier if name != MANIFEST and (folder / name).is_file()]
        return [name for name in present if digest((folder / name).read_bytes()) != earlier[name]]


def _swap(folder: Path, stage: Path, files: Mapping[str, str], stale: list[str]) -> None:
    """Stage every file first, so that only renames remain; undo those if one fails."""
    for number, text in enumerate(files.values()):
        (stage / f"new{number}").write_bytes(text.encode())
    with ExitStack() as undo:
        for number, name in enumerate([*files, *stale]):
            path = folder / name
            undo.callback(_prune, folder, name)  # runs last, once the old file is back
            if _exists(path):
                undo.callback(path.rename(stage / f"old{number}").replace, path)
            if name in files:
                path.parent.mkdir(parents=True, exist_ok=True)
                undo.callback((stage / f"new{number}").rename(path).unlink)
        undo.pop_all()


def _earlier_files(folder: Path) -> dict[str, str]:
    """What the drop already in the folder says that it wrote, with each file's digest."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        listed = manifest["files"].items()
    except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
        return {}
    if "kernels" not in manifest:  # some other program's manifest.json
        return {}
    root = folder.resolve()
    ours = {name: sha for name, sha in listed if root in (folder / name).resolve().parents}
    return ours | {MANIFEST: ""}


def _exists(path: Path) -> bool:
    return path.exists() or path.is_symlink()


def _prune(folder: Path, name: str) -> None:
    """Remove the folders above a file that has gone, as far as they are empty."""
    for parent in PurePosixPath(name).parents[:-1]:
        with suppress(OSError):
            (folder / parent).rmdir()


@contextmanager
def _reported(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"cannot write a drop to {str(folder)!r}: {error.strerror}") from None


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C and its kin until the block is over."""
    held: list[int] = []
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for name in ("SIGINT", "SIGTERM", "SIGHUP"):
                if number := getattr(signal, name, None):
                    handler = signal.signal(number, lambda caught, _: held.append(caught))
                    restore.callback(signal.signal, number, handler)
        yield
    for number in held:
        signal.raise_signal(number)
