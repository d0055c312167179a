# Each target sets up what it needs in .venv. Only Python 3.11 or later has to be there.

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# CUDA 13 needs driver 580. With no NVIDIA driver, CUDA is empty and w2v runs on the CPU.
DRIVER := $(shell nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null \
	| sed -n '1s/^\([0-9][0-9]*\)\..*/\1/p')
CUDA ?= $(if $(DRIVER),$(shell [ $(DRIVER) -ge 580 ] && echo cuda13 || echo cuda12))

EXTRAS_demo := $(CUDA)
EXTRAS_dev := test,lint,mpi,$(or $(CUDA),nvrtc)
DEMO_MODEL := build/wordnet.w2v

.PHONY: demo dev test lint clean

demo: $(VENV)/.demo
	@mkdir -p $(dir $(DEMO_MODEL))
	$(BIN)/w2v train data/wordnet.txt.xz --skipgram -o $(DEMO_MODEL)
	$(BIN)/w2v nearest $(DEMO_MODEL) --topn 5 king
	$(BIN)/w2v nearest $(DEMO_MODEL) --topn 5 violin
	$(BIN)/w2v nearest $(DEMO_MODEL) --topn 5 france

dev: $(VENV)/.dev

test: dev
	$(BIN)/pytest $(ARGS)

lint: dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

clean:
	rm -rf build dist .mypy_cache .pytest_cache .ruff_cache

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

# An empty file in the environment records each finished install.
$(VENV)/.demo $(VENV)/.dev: $(VENV)/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".$(EXTRAS_$*:%=[%])"
	@touch $@
