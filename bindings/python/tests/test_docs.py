"""Runs the examples of the manual. Each block stands alone."""

import re
from pathlib import Path

import pytest

import ptxfft

PAGES = sorted((Path(__file__).parents[3] / "docs").glob("python*.md"))


def examples():
    for page in PAGES:
        for number, code in enumerate(
            re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S)
        ):
            libraries = re.findall(r"^import (cupy)", code, re.M)
            marks = [pytest.mark.gpu] if libraries else []
            yield pytest.param(code, libraries, id=f"{page.stem}-{number + 1}", marks=marks)


@pytest.mark.parametrize(("code", "libraries"), list(examples()))
def test_an_example_runs(request, monkeypatch, tmp_path, code, libraries):
    for library in libraries:
        request.getfixturevalue(library)
    if "import torch" in code:
        pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    with ptxfft.device("auto" if libraries else "cpu"):
        exec(code, {"__name__": "__main__"})
