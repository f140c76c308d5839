"""What the library is made of, and its tests in C."""

import shutil
import zlib

import pytest

from melwire.models.flat import flat_weights
from melwire.models.packs import read_pack

from .building import ROOT, run


def test_the_tests_in_c_pass(installed_library):
    assert b"100% tests passed" in run("ctest", "--test-dir", installed_library.parent / "build")


@pytest.mark.parametrize("name", ["melwire-1", "melwire-2"])
def test_a_stored_index_is_what_the_graphs_give(name, tmp_path):
    bundled = ROOT / "models/bundled" / name
    copy = read_pack(shutil.copytree(bundled, tmp_path / name))
    assert not copy.is_bundled
    assert flat_weights(read_pack(bundled)) == flat_weights(copy)


def test_a_stored_index_is_not_used_for_part_of_its_pack():
    pack = read_pack(ROOT / "models/bundled/melwire-2")
    files = {name: digest for name, digest in pack.manifest["files"].items() if not name.startswith("gaps")}
    flat = flat_weights(pack._replace(manifest=pack.manifest | {"files": files}))
    assert flat[8:12] == zlib.adler32(flat[12:]).to_bytes(4, "little")


def test_it_needs_only_mathematics_and_strings_and_has_no_variables(need, installed_library):
    library = next(installed_library.glob("**/libmelwire.so.0"))
    needed = run(need("nm"), "--dynamic", "--undefined-only", "--just-symbols", library).decode().split()
    names = {name.split("@")[0] for name in needed}
    assert "memcpy" in names
    assert not names & {
        "malloc",
        "calloc",
        "realloc",
        "free",
        "abort",
        "exit",
        "__assert_fail",
        "fopen",
        "getenv",
    }
    objects = sorted((installed_library.parent / "build/CMakeFiles/melwire.dir/src").glob("*.o"))
    symbols = run("nm", "--format=sysv", *objects).decode().splitlines()
    sections = {line.rsplit("|", 1)[-1] for line in symbols if "OBJECT" in line}
    assert ".rodata" in sections
    assert all(section.startswith((".rodata", ".data.rel.ro")) for section in sections)
