"""The manual's pages, split into examples and prose."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
_PATTERNS = ("README.md", "docs/**/*.md", "examples/**/*.md", "models/bundled/*/*.md")
_FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Example:
    place: str  # the page and the line
    language: str
    code: str
    exemption: str  # the REASON of a `<!-- not run: REASON -->` before it
    file_name: str  # the NAME, if the paragraph before it ends in `NAME`:


class Page:
    def __init__(self, path, root=ROOT):
        self.path, self.name = path, path.relative_to(root).as_posix()
        text = path.read_text(encoding="utf-8")
        self.prose = _FENCED.sub("", text)
        self.examples = []
        for block in _FENCED.finditer(text):
            before = text[: block.start()]
            exemption = re.search(r"<!-- not run: (.+?) *-->\s*\Z", before)
            file_name = re.search(r"`([\w-]+\.\w+)`:\s*(<!--.*-->\s*)?\Z", before)
            self.examples.append(
                Example(
                    f"{self.name}:{before.count(chr(10)) + 1}",
                    block[1],
                    textwrap.dedent(block[2]),
                    exemption[1] if exemption else "",
                    file_name[1] if file_name else "",
                )
            )

    def __str__(self):
        return self.name

    @property
    def inline_code(self):
        return [" ".join(code.split()) for code in re.findall(r"`([^`]+)`", self.prose)]

    @property
    def links(self):
        return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]+`", "", self.prose))

    @property
    def anchors(self):
        """As GitHub makes them of the headings."""
        headings = re.findall(r"^#+ (.+)$", self.prose, re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


PAGES = [Page(path) for pattern in _PATTERNS for path in sorted(ROOT.glob(pattern))]
