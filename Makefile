PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
INSTALL_APART := $(BIN)/pip install --quiet --no-deps --target

PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist loadfile --no-loadscope-reorder

.PHONY: run test test-all lint setup extras lowest reference

run: setup  # the default study; add CONFIG=workflow/presets/NAME.yaml for another
	@$(BIN)/nodehone run $(FLAGS) --cores $(CORES) $(if $(CONFIG),--configfile $(CONFIG))

test: setup
	$(PYTEST) -m "not slow"

test-all: test extras  # and Slurm, wheels, the browser, and the check of the reference
	$(PYTEST) -m slow

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	@echo "Setting up .venv, once"
	@$(PYTHON) -m venv .venv
	@$(BIN)/python scripts/install.py
	@touch $@

# results/reference and the findings that cite it. It renews what has moved, and resumes.
reference: setup
	$(BIN)/python scripts/reference.py run --cores $(CORES)
	$(BIN)/python scripts/reference.py export
	$(BIN)/python scripts/reference.py check
	$(BIN)/python scripts/findings.py

# A tiny study of each task, and `compare`, on the lowest versions that pyproject.toml allows.
lowest:
	$(PYTHON) -m venv .venv-lowest
	.venv-lowest/bin/python scripts/install.py --lowest
	.venv-lowest/bin/python -I scripts/try_every_task.py

# For the tests of clusters and of old clients, and on no other path: the Slurm plugin slows every
# start of Snakemake, and an environment holds only one DuckDB.
extras: .venv/extras/installed

.venv/extras/installed: Makefile | setup
	rm -rf .venv/extras
	$(INSTALL_APART) .venv/extras/executors snakemake-executor-plugin-slurm==2.8.0 \
		snakemake-executor-plugin-slurm-jobstep==0.6.1 snakemake-executor-plugin-cluster-generic==1.0.9
	$(INSTALL_APART) .venv/extras/duckdb-1.0 --only-binary duckdb duckdb==1.0.0
	$(INSTALL_APART) .venv/extras/duckdb-1.1 --only-binary duckdb duckdb==1.1.3
	touch $@
