#!/usr/bin/env bash
# Rebuild the kernel under AddressSanitizer and UBSan, and fuzz the parsers. Needs Linux and clang.
#
#   tests/fuzz/run.sh                       10 minutes; exits 0 only if nothing was found
#   tests/fuzz/run.sh -max_total_time=3600  flags go to libFuzzer
#   tests/fuzz/run.sh build/fuzz/crash-...  repeat one finding
#
# Run it in an environment that has Melwire and its `fuzz` extra. The installed kernel is left as it is.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
python=${PYTHON:-python3}
export MELWIRE_FUZZ_DIR=${MELWIRE_FUZZ_DIR:-$root/build/fuzz}

command -v clang >/dev/null || { echo "fuzzing needs clang; install it" >&2; exit 1; }
atheris=$("$python" -c 'import atheris, melwire; print(atheris.path())' 2>/dev/null) ||
    { echo "$python lacks Melwire or Atheris; run: pip install -e '.[fuzz]'" >&2; exit 1; }

mkdir -p "$MELWIRE_FUZZ_DIR/corpus"
sources=("$root"/{libmelwire/src,codec/mdct/binding}/*.c)
sources=("${sources[@]/%libmelwire\/src\/crc.c/tests/fuzz/zero_crc.c}")
# Trapping UBSan needs no second runtime; AddressSanitizer reports the trap with its stack. Tracing each
# comparison would slow the networks' loops a hundredfold, and range-coded bytes hold no magic numbers.
clang -shared -fPIC -g -O2 -fno-omit-frame-pointer -w -fno-math-errno -fvisibility=hidden \
    -fsanitize=address,undefined -fsanitize-trap=undefined -fsanitize-coverage=inline-8bit-counters,pc-table \
    -DPy_LIMITED_API=0x030B0000 -I"$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')" \
    -I"$root/libmelwire/include" -I"$root/libmelwire/src" "${sources[@]}" \
    -lm -o "$MELWIRE_FUZZ_DIR/_kernel.so"

# PYTHONMALLOC puts each payload in a guarded allocation. Python frees little at exit, so the limit on
# memory stands in for the leak check. libstdc++ must be there when the sanitizer hooks C++ exceptions.
export PYTHONMALLOC=malloc OPENBLAS_NUM_THREADS=1 TBB_ENABLE_SANITIZERS=1
export ASAN_OPTIONS=detect_leaks=0:handle_sigill=2:quarantine_size_mb=64:malloc_context_size=8
LD_PRELOAD="$atheris/asan_with_fuzzer.so libstdc++.so.6" exec "$python" "$root/tests/fuzz/main.py" \
    -max_total_time=600 -timeout=60 -rss_limit_mb=1536 -malloc_limit_mb=128 -max_len=4096 \
    -entropic_scale_per_exec_time=1 -print_final_stats=1 -artifact_prefix="$MELWIRE_FUZZ_DIR/" "$@"
