"""Runs the manual's fragments of Python, for the programs in contexts/."""

from pathlib import Path
from typing import Any


def run(name: str, names: dict[str, Any], old: str = "", new: str = "") -> None:
    """Run it among `names`, which it may change, with `old` replaced by `new`."""
    text = Path(name).read_text()
    assert old in text, f"{name} no longer has {old}"
    exec(compile(text.replace(old, new), name, "exec"), names)
