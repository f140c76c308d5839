# Each target sets up what it needs in $(VENV).
PYTHON ?= python3
VENV ?= .venv
WASM ?= libmelwire/js/src/melwire.wasm
BIN := $(VENV)/bin
FOLDERS := audio cli codec config detect files models monitor storage stream training
BUILD_INPUTS := pyproject.toml setup.py $(wildcard codec/mdct/binding/* libmelwire/src/* libmelwire/include/*)
# An editable install links each file of api/, so a new one calls for a reinstall.
API_LINKS := $(patsubst api/%,.editable/melwire/%,$(wildcard api/*.py))
MISSING_LINKS := $(filter-out $(wildcard $(API_LINKS)),$(API_LINKS))
# Tests of training and import skip without their extras.
EXTRAS ?= dev,cluster,monitor
ALL_EXTRAS := dev,cluster,monitor,griffinlim,import,train
# As a wheel's install does, or under PYTHONDONTWRITEBYTECODE every command would start a fifth slower.
COMPILE := $(BIN)/python -m compileall -q .editable/melwire $(FOLDERS)
export PATH := $(abspath $(BIN)):$(PATH):/usr/sbin:$(abspath build/broker/bin)
PYTEST := $(BIN)/python -m pytest --numprocesses 2 --dist loadfile
# The codec, its interfaces, the wire, the spool and what releases stored.
QUICK_TESTS := tests/api tests/codec tests/config tests/compat/test_stored.py tests/docs/test_references.py \
	tests/cli/files/test_encode_decode.py $(addprefix tests/stream/test_,pipeline.py spool.py wire.py)

.PHONY: demo test quick lint broker sanitize arm fuzz wasm clean $(MISSING_LINKS)

demo: $(VENV)/.has-core
	$(BIN)/melwire demo

test: $(VENV)/.has-$(EXTRAS) broker
	$(PYTEST) $(TESTS)

quick: $(VENV)/.has-$(EXTRAS) broker
	$(PYTEST) $(QUICK_TESTS)

lint: $(VENV)/.has-$(ALL_EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python scripts/check_imports.py
	$(BIN)/mypy -p melwire

# Build the library in a folder of build/, with further options, and run its tests in C.
define check_library
	cmake -S libmelwire -B build/$(1) -DBUILD_SHARED_LIBS=OFF -DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON $(2)
	cmake --build build/$(1) --parallel 2
	ctest --test-dir build/$(1) --parallel 2 --timeout 1200 --output-on-failure
endef
cross = -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_C_COMPILER=$(1)-gcc -DCMAKE_EXE_LINKER_FLAGS=-static \
	-DCMAKE_CROSSCOMPILING_EMULATOR=$(2)

sanitize:
	$(call check_library,sanitize,-DMELWIRE_SANITIZE=ON -DCMAKE_BUILD_TYPE=RelWithDebInfo)

arm:
	$(call check_library,arm32,$(call cross,arm-linux-gnueabihf,qemu-arm))
	$(call check_library,arm64,$(call cross,aarch64-linux-gnu,qemu-aarch64))
	QEMU_CPU=cortex-a72 ctest --test-dir build/arm64 --parallel 2 --timeout 1200 --output-on-failure

fuzz: $(VENV)/.has-fuzz
	$(call check_library,fuzz-c,-DMELWIRE_FUZZ=ON -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=RelWithDebInfo)
	mkdir -p build/fuzz-c/corpus
	cd build/fuzz-c && MELWIRE_FUZZ_SEEDS=corpus tests/fuzz corpus -max_total_time=600 -max_len=4096 \
		-timeout=120 -entropic_scale_per_exec_time=1
	tests/fuzz/run.sh

# Run this after any change to libmelwire/src, and commit the result.
wasm: $(VENV)/.has-wasm
	libmelwire/js/tools/build_wasm.sh $(WASM)

broker:
	@sh scripts/get_broker.sh build/broker

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-core: $(BUILD_INPUTS) $(MISSING_LINKS) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	$(COMPILE)
	touch $@

$(VENV)/.has-%: $(BUILD_INPUTS) $(MISSING_LINKS) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	$(COMPILE)
	touch $@

clean:
	rm -rf $(VENV) .venv-ci .editable build melwire-demo *.egg-info codec/mdct/*.so
