# Every target sets up .venv from the locked versions when it has to. See docs/contributing.md.
PYTHON ?= python3
OLDEST_PYTHON ?= 3.11.4
BIN := .venv/bin
READY := .venv/ready
CHECK_INSTALL := PATH="$(abspath $(BIN)):$$PATH" scripts/check_install.sh

.PHONY: install demo test lint docs results check-git check-oldest lock

install: $(READY)

$(READY): requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

demo: $(READY)
	$(BIN)/r2mkl run quickstart

test: $(READY)
	$(BIN)/pytest

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(READY)
	$(BIN)/python scripts/write_reference.py

results: $(READY)
	$(BIN)/python scripts/regenerate_results.py

check-git: $(READY)
	$(CHECK_INSTALL) git highest $(BIN)/python

check-oldest: $(READY)
	$(CHECK_INSTALL) wheel lowest-direct $(OLDEST_PYTHON) $(TESTS)

lock: $(READY)
	$(BIN)/uv pip compile pyproject.toml --group dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock
