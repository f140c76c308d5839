#!/bin/sh
# Compiles libmelwire to the WebAssembly file $1. The same Zig gives the same bytes in any folder;
# `make wasm` installs it.
set -eu
export LC_ALL=C # the order of the sources
mkdir -p "$(dirname "$1")"
output=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
cd "$(dirname "$0")/../.."

# Addresses stay under 2 GiB, so that JavaScript never sees a negative one.
python -m ziglang cc -target wasm32-wasi -mexec-model=reactor \
    -mcpu=mvp+simd128+bulk_memory+sign_ext+nontrapping_fptoint \
    -std=c11 -O3 -s -fno-math-errno -fno-trapping-math -Iinclude \
    -Wl,-z,stack-size=262144 -Wl,--max-memory=2147483648 \
    -o "$output" js/binding.c src/*.c
chmod 644 "$output"
