"""The worked example in docs/architecture.md is a method that can be generated and proved."""

import re

from gen import api, request
from tests.support.cache import ROOT
from tests.support.commands import montgen


def test_the_worked_example_is_proved(tmp_path, monkeypatch):
    page = (ROOT / "docs/architecture.md").read_text()
    (source,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    module = {"__name__": "gen.x86_64.textbook", "__package__": "gen.x86_64"}
    exec(source, module)
    monkeypatch.setattr(request, "METHODS", (module["METHOD"],))

    api.generate(tmp_path, bits=(128, 576))

    assert '"textbook"' in (tmp_path / "montgen.c").read_text()
    assert "mg_mul_576_textbook_loop" in (tmp_path / "manifest.json").read_text()
    result = montgen("prove", tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
