"""Every example runs as written. One that no test can run is parsed; `pytest -v` lists those."""

import ast
import json
import pkgutil
import re
import tomllib

import pytest

from melwire.config.loading import gather, read_file
from melwire.detect.described import read_description
from melwire.detect.log_mel import MelSettings

from .pages import PAGES, ROOT, Page
from .reader import Reader, python_obstacle
from .shell import Line, lines_of

EXAMPLES = [example for page in PAGES for example in page.examples]


def in_language(*languages):
    return [example for example in EXAMPLES if example.language in languages]


def lines_not_run():
    for example in in_language("sh", "console"):
        for line in lines_of(example):
            if (
                reason := example.exemption
                or line.obstacle
                or "it is a transcript" * (example.language != "sh")
            ):
                yield pytest.param(line, id=f"{example.place}, as {reason}")


def follow(page, folder, need, monkeypatch):
    with Reader(folder, need, monkeypatch) as reader:
        reader.follow(page)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if {"sh", "python"} & {one.language for one in page.examples}], ids=str
)
def test_the_examples_run(page, need, monkeypatch, tmp_path):
    code = "".join(example.code for example in page.examples)
    if re.search("melwire (monitor|demo --monitor)", code):
        pytest.importorskip("aiohttp", reason="it comes with the `monitor` extra")
    follow(page, tmp_path, need, monkeypatch)


@pytest.mark.parametrize("line", [*lines_not_run()])
def test_a_line_that_cannot_run_here_is_valid(line):
    for words, parsed in zip(line.melwire_commands, line.parse(), strict=True):
        if words[0] in ("send", "receive", "record", "monitor", "intercom"):
            gather(words[0], vars(parsed) | {"config": None}, {})
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    for names in re.findall(r"pip install .*\[(.+)\]", line.text):
        assert set(names.split(",")) <= extras.keys()
    for program, *words in line.commands:
        if program == "make":
            assert f"\n{words[0]}:" in (ROOT / "Makefile").read_text()
        for path in filter(re.compile(r"(bench|config|examples|scripts)/").match, [program, *words]):
            assert list(ROOT.glob(path)), path


@pytest.mark.parametrize(
    "example",
    in_language("python"),
    ids=lambda example: f"{example.place} {python_obstacle(example)}".strip(),
)
def test_a_program_names_only_what_exists_even_if_it_cannot_run_here(example):
    tree = ast.parse(example.code)
    names = re.findall(r"\bmelwire(?:\.\w+)+", example.code)
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("melwire"):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    for name in names:
        pkgutil.resolve_name(name)


@pytest.mark.parametrize("example", in_language("toml", "json"), ids=lambda example: example.place)
def test_settings_and_messages_are_valid(example, tmp_path):
    if example.language == "json":
        json.loads(example.code)
    elif "activation" in tomllib.loads(example.code):
        (tmp_path / "detector.toml").write_text(example.code, encoding="utf-8")
        MelSettings(**read_description(tmp_path / "detector.toml")["log_mel"])
    elif "project" not in tomllib.loads(example.code):
        (tmp_path / "melwire.toml").write_text(example.code, encoding="utf-8")
        read_file(tmp_path / "melwire.toml", "send")


def test_no_example_escapes_for_want_of_a_known_language():
    known = ("sh", "console", "python", "toml", "json", "text", "ini", "yaml")
    known += "js", "c"  # tests/js and tests/libmelwire run these
    assert [example.place for example in EXAMPLES if example.language not in known] == []


@pytest.mark.parametrize(
    "block",
    [
        "sh\nmelwire info absent.mlw",
        "sh\nmelwire decode absent.mlw - | cat",
        "sh\nmelwire record archive --shard 3/2",
        "python\nundefined",
    ],
)
def test_a_wrong_example_would_be_noticed(need, monkeypatch, tmp_path, block):
    (tmp_path / "page.md").write_text(f"```{block}\n```\n")
    with pytest.raises(AssertionError):
        follow(Page(tmp_path / "page.md", tmp_path), tmp_path, need, monkeypatch)


def test_a_wrong_flag_in_a_line_that_is_not_run_would_be_noticed():
    with pytest.raises(SystemExit):
        Line("arecord | melwire encode - out.mlw --no-such-flag").parse()
