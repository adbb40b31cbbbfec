PYTHON ?= python3
BIN := .venv/bin
# Only `lint` and `format` need Node.
PRETTIER := npx --yes prettier@3.10.3 --log-level warn "**/*.{css,js}"

.PHONY: demo install test test-browser test-data test-services lint format bench lock translations

demo: install
	$(BIN)/citewell demo

install: .venv/installed

test: .venv/installed-dev
	$(BIN)/pytest -n auto --dist worksteal

test-browser: .venv/installed-dev
	$(BIN)/pytest -m browser

test-data: .venv/installed-dev
	$(BIN)/pytest -m shared_data

test-services: .venv/installed-dev
	$(BIN)/pytest -m services

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/djlint templates --check --lint
	$(PRETTIER) --check

format: .venv/installed-dev
	$(BIN)/ruff format .
	$(BIN)/djlint templates --reformat --warn --quiet
	$(PRETTIER) --write

bench: install
	$(BIN)/python -m benchmarks

# Compiles the widget's translations. Needs gettext.
translations:
	for po in gateways/locale/*/LC_MESSAGES/django.po; do msgfmt -o $${po%.po}.mo $$po; done

# Pins what pyproject.toml names. Needs uv.
lock:
	uv pip compile -q pyproject.toml --universal --python-version 3.11 --no-header --no-annotate -o requirements.txt
	uv pip compile -q pyproject.toml --universal --python-version 3.11 --no-header --no-annotate --extra dev -c requirements.txt -o requirements-dev.txt

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Citewell needs Python 3.11 or later. Name one: make PYTHON=python3.11")'
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q -r requirements.txt
	$(BIN)/pip install -q --no-deps -e .
	touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/pip install -q -r requirements-dev.txt
	touch $@
