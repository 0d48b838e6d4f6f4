PYTHON ?= python3
BIN = .venv/bin
OLDEST = .venv-oldest

.PHONY: install demo test test-oldest lint bench bench-long scrapyd

install: .venv/has-project

demo: .venv/has-project
	$(BIN)/scrapy crawl list_pages
	@cp report.html demo-report.html
	$(BIN)/scrapy crawl retry -a file=failed.jsonl
	$(BIN)/scrapy export items.csv
	@head -n 6 items.csv
	@echo "Open demo-report.html in a browser to see how the crawl found the limit."

# The tests spend much of their time waiting for real servers, so six workers suit even two cores.
# Without bytecode, each worker would compile the code anew.
test: .venv/has-test
	$(BIN)/python -m compileall -q -j 0 crawler benchmarks tests/sites tests/support
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -q -n 6 --dist worksteal

# The add-on and one crawl of ours, on the oldest Scrapy that requirements.txt allows.
test-oldest: $(OLDEST)/has-test
	$(OLDEST)/bin/pytest -q -n 4 --dist worksteal tests/differential tests/test_compat.py \
		tests/crawls/test_host_project.py
	rm -rf $(OLDEST)/run
	$(OLDEST)/bin/scrapy crawl list_pages -s OUTPUT_DIR=$(OLDEST)/run
	test -s $(OLDEST)/run/ok.jsonl

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/has-test .venv/has-bench
	for name in compare keeping detection scale pacing limiters refusals browser; do \
		$(BIN)/python -m benchmarks.$$name || exit 1; \
	done

bench-long: .venv/has-test
	$(BIN)/python -m benchmarks.sites
	$(BIN)/python -m benchmarks.long
	$(BIN)/python -m benchmarks.endurance

scrapyd: .venv/has-scrapyd
	@sh examples/local_scrapyd.sh $(CURDIR)/$(BIN)

# The pip that Python 3.11 comes with cannot resolve the tests' packages.
$(BIN)/python:
	$(PYTHON) -m venv --upgrade-deps .venv

$(OLDEST)/has-test: requirements.txt pyproject.toml
	$(PYTHON) -m venv --upgrade-deps $(OLDEST)
	$(OLDEST)/bin/pip install --quiet --editable '.[test]' \
		"$$(sed -n 's/^scrapy>=\([0-9.]*\).*/scrapy==\1/p' requirements.txt)"
	@touch $@

.venv/has-project: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/has-%: requirements.txt pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@
