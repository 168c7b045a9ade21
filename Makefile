# Each target sets up what it needs in .venv, so a fresh clone needs only Python and make.
# `make lint` also needs npm, for the JavaScript.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
BIOME := npx --yes @biomejs/biome@2.6.12

.PHONY: demo test lint test-thorough test-peers test-browser bench gallery clean

demo: $(VENV)/.base
	$(BIN)/chalkgrad slides -o slides

test: $(VENV)/.test
	$(BIN)/pytest -q -n auto

# mypy can't follow the folder mapping in setup.cfg, so it reads an installed copy.
lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIOME) lint --error-on-warnings
	rm -rf build
	$(BIN)/pip install --quiet --no-deps --target build/installed .
	cd build/installed && $(abspath $(BIN))/mypy --config-file ../../setup.cfg --strict -p chalkgrad

test-thorough: $(VENV)/.test
	$(BIN)/pytest -q -n auto -m "thorough and not peers and not browser"

test-peers: $(VENV)/.test $(VENV)/.peers
	$(BIN)/pytest -q -n auto -m peers

test-browser: $(VENV)/.test
	$(BIN)/pytest -q -rs -m browser

bench: $(VENV)/.test $(VENV)/.peers
	$(BIN)/python benchmarks/run.py $(ONLY)

gallery: $(VENV)/.base
	$(BIN)/python docs/make_gallery.py

clean:
	rm -rf $(VENV) build slides *.egg-info

$(VENV)/.base: setup.cfg
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.%: $(VENV)/.base
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
