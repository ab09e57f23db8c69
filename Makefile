PYTHON ?= python3
VENV ?= .venv
FOOTAGE ?= ../shared/footage
BIN := $(VENV)/bin

# Without an NVIDIA GPU, PyPI's Linux build of PyTorch would bring 3 GB of CUDA for nothing.
ifeq ($(shell uname -s)$(shell command -v nvidia-smi),Linux)
TORCH ?= torch==2.13.0 --retries 1 --extra-index-url https://download.pytorch.org/whl/cpu
else
TORCH ?= torch
endif

# The shell gets these through its environment, so that quotes and $ in them stay text.
unexport VIDEO QUESTION
demo: export DEMO_VIDEO := $(value VIDEO)
demo: export DEMO_QUESTION := $(value QUESTION)

.PHONY: demo test bench

demo: $(VENV)/.demo
	@$(BIN)/svmem demo --video="$$DEMO_VIDEO" --question="$$DEMO_QUESTION"

test: $(VENV)/.dev
	scripts/install_test_tools.sh "$(abspath $(VENV))/tools"
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PATH="$$PATH:$(abspath $(VENV))/tools/bin" $(BIN)/pytest

bench: $(VENV)/.dev
	for name in watch memory replay reward load; do $(BIN)/python -m benchmarks.$$name $(FOOTAGE) || exit; done

$(VENV)/.torch:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "svmem needs Python 3.11 or later; name one with PYTHON=")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet $(TORCH)
	@touch $@

$(VENV)/.demo $(VENV)/.dev: $(VENV)/.%: pyproject.toml $(VENV)/.torch
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@
