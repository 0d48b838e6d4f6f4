PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint bench bench-long scrapyd

demo: .venv/has-project
	$(BIN)/scrapy crawl list_pages
	$(BIN)/scrapy crawl retry -a file=failed.jsonl

# The tests spend much of their time waiting for real servers, so four workers suit even two cores.
test: .venv/has-test
	$(BIN)/pytest -q -n 4 --dist worksteal

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/has-test .venv/has-bench
	$(BIN)/python -m benchmarks.compare
	$(BIN)/python -m benchmarks.limiters
	$(BIN)/python -m benchmarks.refusals

bench-long: .venv/has-test
	$(BIN)/python -m benchmarks.long

scrapyd: .venv/has-scrapyd
	@sh examples/local_scrapyd.sh $(CURDIR)/$(BIN)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-project: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/has-%: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@
