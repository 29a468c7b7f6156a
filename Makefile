# Each target makes what it needs in .venv. PYTHON picks the interpreter: make test PYTHON=python3.13
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
NATIVE := pyproject.toml CMakeLists.txt $(wildcard csrc/*/*)
export PATH := $(abspath $(BIN)):$(PATH)

.PHONY: demo test lint sanitize bench install-check minimum-check clean
.PRECIOUS: $(VENV)/extra-%

demo: $(VENV)/extra-plot $(VENV)/extra-surfaces
	$(BIN)/shapebench run hand bump --method arc-length --method euc --method e-mdl \
		--shapes 200 --samples 1000 --rounds 5 --repeats 5 --seed 0 --out demo
	$(BIN)/shapebench report demo --overwrite
	$(BIN)/shapebench run hippocampus-3d --method closest-point \
		--shapes 60 --landmarks 256 --samples 300 --rounds 0 --repeats 3 --seed 0 --out demo/surfaces
	$(BIN)/shapebench report demo/surfaces --overwrite

test: $(VENV)/extra-test
	$(BIN)/python -m pytest -q -n auto $(ARGS)

lint: $(VENV)/extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# The native code's tests, with its invariants asserted, under AddressSanitizer and UBSan. Needs GCC.
sanitize: $(VENV)/extra-test
	$(BIN)/python -m pip install -q --no-deps --upgrade --target build/checked \
		-C cmake.define.SHAPEBENCH_CHECKED=ON -C install.strip=false .
	LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
		ASAN_OPTIONS=detect_leaks=0 SHAPEBENCH_REQUIRE_CHECKED=1 \
		PYTHONPATH=build/checked:$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_path("platlib"))') \
		$(BIN)/python -S -m pytest -q --capture=sys tests/core/test_assignment.py tests/core/test_geometry.py \
		tests/core/test_strip_plan.py tests/core/test_exact.py tests/surfaces/test_surface_geometry.py \
		tests/core/test_bounds.py tests/formats/test_cells.py

# A BLAS held to an older CPU's kernels would slow the peers.
bench: $(VENV)/extra-bench
	$(BIN)/python benchmarks/build_lapsolver.py
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m pytest -q $(or $(ARGS),benchmarks)

install-check:
	bash .ci/install-check $(PYTHON)

minimum-check: $(VENV)/extra-lint
	bash .ci/minimum-check $(BIN)/python $(ARGS)

clean:
	rm -rf $(VENV) build dist

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/extra-%: $(NATIVE) | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[$*]"
	touch $@
