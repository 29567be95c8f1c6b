# Every target sets up .venv from the locked versions when it has to. See docs/contributing.md.
PYTHON ?= python3
OLDEST_PYTHON ?= 3.11.4
BIN := .venv/bin
READY := .venv/ready
CHECK_INSTALL := PATH="$(abspath $(BIN)):$$PATH" scripts/check_install.sh
IMPORT_ALL := from r2mkl import *; import r2mkl.cli.main, r2mkl.report.figures.accuracy

.PHONY: install demo test lint docs results check-bounds check-git check-oldest lock

install: $(READY)

# pip would compile the bytecode of every test and tool. Importing compiles only what commands use,
# and so spares them that even where Python is told to write none.
$(READY): requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	PYTHONDONTWRITEBYTECODE= $(BIN)/python -c "$(IMPORT_ALL)"
	touch $@

demo: $(READY)
	$(BIN)/r2mkl run quickstart

# Idle threads sleep, since spinning would take a core from another worker.
test: $(READY)
	OMP_WAIT_POLICY=passive OPENBLAS_THREAD_TIMEOUT=4 \
		$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(READY)
	$(BIN)/python scripts/write_reference.py

results: $(READY)
	$(BIN)/python scripts/regenerate_results.py

# numba's cache does not tell checked machine code from unchecked, so this starts with an empty one.
check-bounds: $(READY)
	cache=$$(mktemp -d) && trap 'rm -rf "$$cache"' EXIT && \
		NUMBA_BOUNDSCHECK=1 NUMBA_OPT=0 NUMBA_CACHE_DIR=$$cache $(BIN)/pytest tests/fuzz/test_models.py

check-git: $(READY)
	$(CHECK_INSTALL) git highest $(BIN)/python

check-oldest: $(READY)
	$(CHECK_INSTALL) wheel lowest-direct $(OLDEST_PYTHON) $(TESTS)

lock: $(READY)
	$(BIN)/uv pip compile pyproject.toml --group dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock
