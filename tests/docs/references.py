"""The manual's links lead somewhere, and its table of settings has the product's variables."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator

from blocks import ROOT, anchor, pages, prose


def broken_links() -> Iterator[str]:
    anchors = {page: set(map(anchor, re.findall(r"(?m)^#+ .*", prose(page)))) for page in pages()}
    for page in pages():
        for path, fragment in re.findall(r"\]\((?!https?:)([^)# ]*)#?([^) ]*)\)", prose(page)):
            target = (page.parent / path).resolve() if path else page
            if not target.exists() or (fragment and fragment not in anchors.get(target, ())):
                yield f"{page.relative_to(ROOT)}: nothing is at {path}#{fragment}"


def names_in(pattern: str, *folders: str) -> set[str]:
    files = (file for folder in folders for file in (ROOT / folder).rglob("*"))
    sources = (file for file in files if file.suffix in (".c", ".h", ".py"))
    return {name for file in sources for name in re.findall(pattern, file.read_text("utf-8"))}


def wrong_settings() -> Iterator[str]:
    constants = names_in(r"(SLUICE_\w+) = ", "include")
    read = names_in(r'"(SLUICE_\w+)"', "src", "apps", "shims", "python") - constants
    listed = set(re.findall(r"(?m)^\| `(SLUICE_\w+)`", prose(ROOT / "docs/settings.md")))
    yield from (f"docs/settings.md lacks {name}" for name in sorted(read - listed))
    yield from (f"docs/settings.md has {name}, which nothing reads" for name in listed - read)


if __name__ == "__main__":
    sys.exit("\n".join([*broken_links(), *wrong_settings()]) or None)
