"""Where the libraries and the command are."""

import os
from pathlib import Path


def prefix() -> Path:
    """The folder that holds bin/ and lib/: the package's own, unless SLUICE_HOME names another."""
    return Path(os.environ.get("SLUICE_HOME") or Path(__file__).parent)


def library(name: str) -> str:
    """The path of a library such as "sluice", or its bare name for the system to look up."""
    soname = f"lib{name}.so.0"
    path = prefix() / "lib" / soname
    return str(path) if path.exists() or os.environ.get("SLUICE_HOME") else soname
