# Each target sets up what it needs in $(VENV).
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
FOLDERS := audio cli codec config detect files models monitor storage stream training
BUILD_INPUTS := pyproject.toml setup.py $(wildcard codec/mdct/native/*)
# Tests of training and import skip without their extras; .ci/run sets EXTRAS to all of them.
EXTRAS ?= dev,cluster,monitor
ALL_EXTRAS := dev,cluster,monitor,griffinlim,import,train
# As a wheel's install does, or under PYTHONDONTWRITEBYTECODE every command would start a fifth slower.
COMPILE := $(BIN)/python -m compileall -q api $(FOLDERS)
export PATH := $(abspath $(BIN)):$(PATH):/usr/sbin:$(abspath build/broker/bin)

.PHONY: demo test lint broker fuzz clean

demo: $(VENV)/.has-core
	$(BIN)/melwire demo

test: $(VENV)/.has-$(EXTRAS) broker
	$(BIN)/python -m pytest

lint: $(VENV)/.has-$(ALL_EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python scripts/check_imports.py
	@# mypy needs the folders under their one import name.
	rm -rf build/types && mkdir -p build/types/melwire
	cd build/types/melwire && ln -s ../../../api/*.py ../../../api/py.typed $(addprefix ../../../,$(FOLDERS)) .
	$(BIN)/mypy -p melwire

fuzz: $(VENV)/.has-fuzz
	tests/fuzz/run.sh

broker:
	@sh scripts/get_broker.sh build/broker

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-core: $(BUILD_INPUTS) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	$(COMPILE)
	touch $@

$(VENV)/.has-%: $(BUILD_INPUTS) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	$(COMPILE)
	touch $@

clean:
	rm -rf $(VENV) build melwire-demo *.egg-info codec/mdct/*.so
