# Every target sets up .venv by itself, from the versions pinned in constraints.txt.
PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: demo test lint results bench

demo: .venv/.base
	.venv/bin/ecgpipe demo

test: .venv/.dev
	.venv/bin/python -m pytest --numprocesses 2 --dist loadfile

lint: .venv/.dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

results: .venv/.base
	.venv/bin/ecgpipe repro
	.venv/bin/python docs/refresh_results.py

bench: .venv/.bench
	.venv/bin/python -m benchmarks

# A half-made environment must not count as made.
.DELETE_ON_ERROR:

.venv/pyvenv.cfg:
	@$(PYTHON) .ci/check-python.py
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	@.venv/bin/python .ci/check-python.py
	.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.dev .venv/.bench: .venv/.%: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	@.venv/bin/python .ci/check-python.py
	.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable '.[$*]'
	touch $@
