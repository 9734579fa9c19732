# Each target makes .venv and installs what it needs. Only Python 3.11+ and make must be there.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo demo-dbt test test-engines test-dbt test-install lint bench generate

demo: .venv/demo.extra
	$(BIN)/python examples/flights.py out/flights.csv
	$(BIN)/sqlte suggest out/flights.csv --spec examples/flights.yml -o out/suggested.yml --report out/suggested.html \
		--column carrier --column flight --column tailnum --column origin --column dest --column hour
	$(BIN)/sqlte encode out/flights.csv --spec out/suggested.yml -o out/encoded.parquet

demo-dbt: .venv/demo.extra .venv/dbt.extra
	$(BIN)/python examples/flights.py out/flights.csv
	cd examples/dbt && ../../$(BIN)/dbt deps && ../../$(BIN)/dbt build

test: .venv/test.extra
	$(BIN)/pytest -n auto

test-engines: .venv/test.extra .venv/engines.extra servers
	$(BIN)/pytest -n 2 --dist loadgroup -m engines

test-dbt: .venv/test.extra .venv/engines.extra servers
	$(BIN)/pytest -n 2 --dist loadgroup -m dbt

test-install: .venv/test.extra
	$(BIN)/pytest -n 2 -m install

lint: .venv/test.extra .venv/lint.extra
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# One part: make bench ONLY=headline
bench: .venv/test.extra .venv/engines.extra .venv/bench.extra servers
	$(BIN)/python -m benchmarks $(ONLY)

generate: .venv/test.extra
	$(BIN)/python -m tests.generate

.PHONY: servers
servers:
	bash tests/support/install-engines.sh

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

.venv/%.extra: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv --editable '.[$*]'
	touch $@
