"""The package's types, and its page of the manual."""

import re
import subprocess

from ..docs.pages import ROOT, Page


def test_the_types_name_all_that_is_exported(node, project):
    types = (project / "node_modules/melwire/src/index.d.ts").read_text(encoding="utf-8")
    declared = set(re.findall(r"^export (?:class|function) (\w+)", types, re.MULTILINE))
    assert declared == set(node("return Object.keys(melwire);"))


def test_the_examples_of_the_manual_run(project):
    examples = [one.code for one in Page(ROOT / "docs/javascript.md").examples if one.language == "js"]
    (project / "manual.js").write_text("\n".join(examples), encoding="utf-8")
    done = subprocess.run(["node", "manual.js"], cwd=project, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("A tone: 2 s, with 0 stretches of damage\n") and "from 48000" in done.stdout
