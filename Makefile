PYTHON ?= python3
VENV ?= .venv
FOOTAGE ?= ../shared/footage
TRACKS ?= benchmarks/data/tracks
BIN := $(VENV)/bin

# .python-version is one behind, as Ray and scikit-image have no build for this one yet.
NEWEST ?= 3.15
TORCH ?= 'torch>=2.16,<3'

# The shell gets these through its environment, so that quotes and $ in them stay text.
unexport VIDEO QUESTION
demo: export DEMO_VIDEO := $(value VIDEO)
demo: export DEMO_QUESTION := $(value QUESTION)

PYTEST_ENV := PATH="$$PATH:$(abspath $(VENV))/tools/bin" OMP_NUM_THREADS=1
benchmark = for name in $(1); do $(BIN)/python -m benchmarks.$$name $(FOOTAGE) || exit; done

.PHONY: demo test lint lint-meanwhile test-newest test-tools test-install-newest bench bench-more

demo: $(VENV)/.plain
	@$(BIN)/svmem demo --video="$$DEMO_VIDEO" --question="$$DEMO_QUESTION"

test:
	$(MAKE) --jobs=3 lint-meanwhile test-newest
# Apart from the tests that play cameras in real time, which the models would starve.
	$(PYTEST_ENV) $(VENV)-newest/bin/pytest -n 2 --dist loadfile -m plain
# In the order of their names, the slowest files come early, and no worker is left alone with one at the end.
# The sources, the memory, the server and its page have the same libraries on either Python, so once is enough.
	$(PYTEST_ENV) $(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder -m "not plain" \
		--ignore tests/sources --ignore tests/memory --ignore tests/server --ignore tests/page

lint-meanwhile:
	nice $(MAKE) lint

lint: $(VENV)/.dev
	$(BIN)/python -m compileall -q src
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test-newest: test-tools test-install-newest
	$(PYTEST_ENV) $(VENV)-newest/bin/pytest -n 4 --dist loadfile -m "not long and not plain"

test-install-newest:
	scripts/install_wheel.sh $(NEWEST) $(VENV)-newest test
# The tests only read scikit-image's photographs, which needs none of its compiled code.
	$(VENV)-newest/bin/pip install --quiet --no-deps --only-binary :all: --python-version $$(cat .python-version) \
		--target $(VENV)-newest/lib/python$(NEWEST)/site-packages scikit-image imageio lazy-loader tifffile

test-tools:
	scripts/install_test_tools.sh "$(abspath $(VENV))/tools"

bench: $(TRACKS)/questions-test.jsonl
	$(BIN)/python -m compileall -q src
	$(call benchmark,question watch frame gpu)
	$(BIN)/python -m benchmarks.install
	$(BIN)/python -m benchmarks.load $(TRACKS)

bench-more: $(TRACKS)/questions-test.jsonl
	$(call benchmark,fixed_camera start quality keyframes memory replay reward)
	for name in door_camera archive_costs transcription integers notifying; do $(BIN)/python -m benchmarks.$$name $(TRACKS) || exit; done
	$(BIN)/python -m benchmarks.kills
	$(BIN)/python -m benchmarks.page

$(TRACKS)/questions-test.jsonl: | $(VENV)/.dev
	$(BIN)/python scripts/gather_tracks.py $(FOOTAGE)/.. $(TRACKS)

$(VENV)/.empty:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "svmem needs Python 3.14 or later; name one with PYTHON=")'
	$(PYTHON) -m venv $(VENV)
	@touch $@

$(VENV)/.plain: pyproject.toml $(VENV)/.empty
# Compiling every module now would take far longer than compiling the few that are imported.
	$(BIN)/pip install --quiet --no-compile --editable .
	@touch $@

$(VENV)/.torch: $(VENV)/.empty
# Without an NVIDIA GPU, PyPI's Linux build of PyTorch brings 3 GB of CUDA for nothing. It is the last resort, after
# a wheel that pip has at hand and PyTorch's own build for the CPU.
ifeq ($(shell uname -s)$(shell command -v nvidia-smi),Linux)
	@$(BIN)/pip install --quiet --no-deps --no-index $(TORCH) 2>/dev/null \
		|| $(BIN)/pip install --quiet --no-deps --retries 1 --index-url https://download.pytorch.org/whl/cpu $(TORCH) \
		|| echo "No CPU build of PyTorch could be had; taking PyPI's."
endif
	$(BIN)/pip install --quiet $(TORCH)
	@touch $@

$(VENV)/.dev: pyproject.toml $(VENV)/.torch
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@
