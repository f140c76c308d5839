#!/usr/bin/env bash
# Run Melwire with the Windows builds of Python and OpenVINO under Wine, and swap files with this Linux machine.
# Needs micromamba, Debian's wine, wine64 and gcc-mingw-w64-x86-64-win32, and a `python` that has Melwire installed.
set -euo pipefail
cd "$(dirname "$0")/.."
work=${1:-$PWD/build/windows}
. scripts/other_platform.sh

# Wine's own C runtime lacks functions that numpy calls.
export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winealsa.drv,winedbg.exe=;ucrtbase=n,b'
if [ ! -f "$work/python/python.exe" ]; then
    micromamba create --quiet --yes --prefix "$work/python" --platform win-64 --channel conda-forge python=3.11
fi
wine winecfg -v win10
windows_python() {
    # Python cannot use the handles that Wine makes of some stdins and stdouts; pipes always work.
    : | WINEPATH="Z:$work/python/Library/bin" PYTHONPATH="Z:$work/site" wine "$work/python/python.exe" "$@" 2>&1 | cat
}

copy_source
python -m pip install --quiet --upgrade --target "$work/site" --no-deps "$work/source"
x86_64-w64-mingw32-gcc -shared -O3 -DMS_WIN64 -DPy_LIMITED_API=0x030B0000 -I"$work/python/include" \
    -Ilibmelwire/{include,src} {libmelwire/src,codec/mdct/binding}/*.c "$work/python/python3.dll" -o "$work/site/melwire/codec/mdct/_kernel.pyd"
# pip reads markers as this machine's, so Windows' own Python chooses the requirements.
python -m pip install --quiet --upgrade --target "$work/site" pytest pytest-timeout colorama wyoming
windows_python -c '
import tomllib
from packaging.requirements import Requirement
for one in map(Requirement, tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"]):
    if not one.marker or one.marker.evaluate():
        print(f"{one.name}{one.specifier}")' >"$work/requirements.txt"
python -m pip install --quiet --upgrade --target "$work/site" --only-binary :all: --python-version 3.11 \
    --platform win_amd64 --requirement "$work/requirements.txt"

windows_python -m melwire doctor
windows_python -m pytest --quiet -p no:cacheprovider --timeout 0 tests/api "${codec_tests[@]}" \
    tests/cli/test_models.py tests/cli/files/test_mlw_tools.py tests/stream/test_spool.py tests/stream/archive/test_{reading,recorder}.py
swap_files Windows windows_python
