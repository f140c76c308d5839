#!/usr/bin/env bash
# Build Melwire's aarch64 wheel, run it with OpenVINO's under qemu-user, and swap files with this x86-64 machine.
# Needs micromamba, Debian's qemu-user and gcc-aarch64-linux-gnu, and a `python` that has Melwire installed.
# ARM_CC="clang --target=aarch64-linux-gnu" tries the compiler that macOS uses.
set -euo pipefail
cd "$(dirname "$0")/.."
work=${1:-$PWD/build/arm}
compiler=${ARM_CC:-aarch64-linux-gnu-gcc}
. scripts/other_platform.sh

if [ ! -x "$work/python/bin/python3.11" ]; then
    CONDA_OVERRIDE_GLIBC=2.36 micromamba create --quiet --yes --prefix "$work/python" \
        --platform linux-aarch64 --channel conda-forge python=3.11 libstdcxx
fi
arm_python() {
    qemu-aarch64 -cpu "${QEMU_CPU:-cortex-a72}" -L /usr/aarch64-linux-gnu -E "PYTHONPATH=$work/site" \
        "$work/python/bin/python3.11" "$@"
}
arm_install() {
    python -m pip install --quiet --upgrade --target "$work/site" --only-binary :all: --python-version 3.11 \
        --platform linux_aarch64 --platform manylinux2014_aarch64 --platform=manylinux_2_{28,31,34,35}_aarch64 "$@"
}

copy_source
arm_install setuptools
(
    cd "$work/source"
    CC=$compiler LDSHARED="$compiler -shared" \
        arm_python -c 'import setuptools.build_meta as build; build.build_wheel("dist")' >build.log
)
arm_install "$work"/source/dist/melwire-*aarch64.whl pytest pytest-timeout

arm_python -m melwire doctor
arm_python -m pytest --quiet -p no:cacheprovider --timeout 0 "${codec_tests[@]}"
swap_files aarch64 arm_python
