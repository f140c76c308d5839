"""What the pages point to exists: pages, headings, files, commands, flags and variables."""

import functools
import re

import pytest

from melwire.config.loading import COMMANDS, groups_of

from ..compat.surface import flags
from .pages import PAGES, ROOT, Page

_FOLDERS = "api|audio|bench|cli|codec|config|docs|examples|files|models|monitor|scripts|stream|tests|training"
_PATH = re.compile(rf"(?<![\w./-])(?:{_FOLDERS})/[\w/@.-]*\.(?:py|sh|md|c|toml|acl|conf|service)\b")
each_page = pytest.mark.parametrize("page", PAGES, ids=str)


@functools.cache
def flags_by_command():
    found = {}
    for line in flags():
        found.setdefault(line.split()[0], set()).update(re.findall(r"--[\w-]+", line))
    return found


@functools.cache
def sources(pattern=_FOLDERS):
    paths = [path for folder in pattern.split("|") for path in (ROOT / folder).rglob("*")]
    return {
        path: path.read_text(encoding="utf-8") for path in paths if path.suffix in (".py", ".sh", ".c", ".js")
    }


@each_page
def test_links_lead_to_files_and_headings(page):
    broken = []
    for link in page.links:
        if "://" not in link:
            name, _, anchor = link.partition("#")
            target = (page.path.parent / name).resolve() if name else page.path
            if not target.exists() or (anchor and anchor not in Page(target).anchors):
                broken.append(link)
    assert broken == []


@each_page
def test_named_files_flags_and_variables_exist(page):
    known = flags_by_command()
    tools = "".join(sources("bench|examples|scripts|training").values())
    anywhere = {flag for of_command in known.values() for flag in of_command} | {
        *re.findall(r"--[\w-]+", tools)
    }
    variables = {
        f"MELWIRE_{key.upper()}" for name in COMMANDS for one in groups_of(name) for key in one.options()
    }
    variables |= set(re.findall(r"MELWIRE_[A-Z_]+", "".join(sources().values())))
    unknown = []
    for code in page.inline_code:
        words = code.removeprefix("melwire ").partition(" | ")[0].split()
        used = set(re.findall(r"(?<!\S)--[a-z][\w-]*", " ".join(words)))
        if code.startswith("melwire ") and words[0].islower() and words[0] not in known:
            unknown.append(code)
        elif words[0] in known or words[0].startswith("--") or words[0] == "python":
            unknown += used - known.get(words[0], anywhere)
        unknown += [path for path in _PATH.findall(code) if not (ROOT / path).exists()]
        unknown += set(re.findall(r"MELWIRE_[A-Z_]+", code)) - variables
    assert unknown == []


@pytest.mark.parametrize(
    ("index", "folder"), [("README.md", "docs"), ("docs/architecture.md", "docs/architecture")]
)
def test_every_page_is_linked_from_its_index(index, folder):
    linked = {(ROOT / index).parent / link.partition("#")[0] for link in Page(ROOT / index).links}
    assert set((ROOT / folder).glob("*.md")) - linked == set()


def test_the_pages_that_the_source_names_exist():
    named = {
        (path, name) for path, text in sources().items() for name in re.findall(r"docs/[\w/-]+\.md", text)
    }
    assert [f"{path.relative_to(ROOT)}: {name}" for path, name in named if not (ROOT / name).exists()] == []
