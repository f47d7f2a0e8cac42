"""A drop is replaced whole or not at all, and files that montgen did not write are left alone."""

import errno
import json
import os
import signal
from contextlib import nullcontext
from pathlib import Path

import pytest

from gen import api
from gen.commands import generate
from gen.errors import UsageError
from tests.support.commands import montgen_here
from tests.support.drops import drop, tree

OLD = {"bits": 128, "method": "ww", "unroll": "loop"}
NEW = {"bits": 192, "method": "ww", "target": "x86_64", "unroll": "loop"}


@pytest.fixture
def folder(tmp_path):
    api.generate(tmp_path / "drop", **OLD)
    return tmp_path / "drop"


def everything(folder):
    return sorted(path.relative_to(folder) for path in folder.rglob("*")), tree(folder)


def test_regenerating_leaves_exactly_the_new_drop(folder):
    api.generate(folder, **NEW)
    assert everything(folder) == everything(drop(**NEW).folder)


def test_the_users_files_are_kept(folder):
    mine = {"notes.txt": b"1", "aarch64/mine.S": b"2", "x86_64/ww_64.S": b"3"}
    for name, content in mine.items():
        (folder / name).write_bytes(content)
    api.generate(folder, **NEW)
    assert tree(folder) == tree(drop(**NEW).folder) | mine


def test_a_stale_file_that_was_edited_is_kept_with_a_notice(folder):
    (folder / "x86_64/ww_128_loop.S").write_text("edited")
    done = montgen_here("gen", *(f"--{k}={v}" for k, v in NEW.items()), "--out", folder)
    assert "x86_64/ww_128_loop.S is stale but was edited" in done.stderr
    assert (folder / "x86_64/ww_128_loop.S").read_text() == "edited"


@pytest.mark.parametrize("name", ["README.md", "manifest.json", "montgen.h"])
def test_a_file_in_the_way_is_never_overwritten(name, tmp_path):
    (tmp_path / name).write_text('{"name": "my web app", "files": {}}')
    before = everything(tmp_path)
    with pytest.raises(UsageError, match="in the way"):
        api.generate(tmp_path, **NEW)
    assert everything(tmp_path) == before


def test_a_manifest_cannot_name_files_outside_its_folder(folder):
    manifest = json.loads((folder / "manifest.json").read_text())
    outside = folder.parent / "outside.S"
    outside.write_bytes((folder / "x86_64/ww_128_loop.S").read_bytes())
    digest = manifest["files"]["x86_64/ww_128_loop.S"]
    manifest["files"] |= {"../outside.S": digest, str(outside): digest}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    api.generate(folder, **NEW)
    assert outside.exists()


def test_a_drop_that_git_gave_crlf_line_ends_is_still_ours(folder):
    for name, content in tree(folder).items():
        (folder / name).write_bytes(content.replace(b"\n", b"\r\n"))
    api.generate(folder, **NEW)
    assert everything(folder) == everything(drop(**NEW).folder)


@pytest.fixture
def interrupt():
    """Ctrl-C, which a suite started in the background would otherwise ignore."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda *_: signal.raise_signal(signal.SIGINT)
    signal.signal(signal.SIGINT, inherited)


def test_an_interruption_while_generating(folder, monkeypatch, interrupt):
    before = everything(folder)
    monkeypatch.setattr(generate, "progress", lambda *_: nullcontext(interrupt))
    done = montgen_here("gen", "--bits=192", "--out", folder)
    assert done.returncode == 130
    assert everything(folder) == before


def disturb(monkeypatch, method, at, action):
    """Do something just before the `at`-th call of one of Path's methods."""
    original, calls = getattr(Path, method), []

    def disturbed(*arguments):
        calls.append(arguments)
        if len(calls) == at:
            action()
        return original(*arguments)

    monkeypatch.setattr(Path, method, disturbed)


def fill_the_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize(
    ("method", "at"),
    [("write_bytes", 1), ("write_bytes", 4), *(("rename", n) for n in range(1, 19))],
)
def test_a_full_disk_at_any_step(folder, monkeypatch, method, at):
    before = everything(folder)
    disturb(monkeypatch, method, at, fill_the_disk)
    with pytest.raises(UsageError, match="No space left"):
        api.generate(folder, **NEW)
    assert everything(folder) == before


def test_an_interruption_while_swapping_waits_for_the_end(folder, monkeypatch, interrupt):
    expected = everything(drop(**NEW).folder)
    disturb(monkeypatch, "rename", 3, interrupt)
    with pytest.raises(KeyboardInterrupt):
        api.generate(folder, **NEW)
    assert everything(folder) == expected
