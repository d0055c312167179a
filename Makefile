# Each target sets up what it needs in .venv. Only Python 3.11 or later has to be there.

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --no-compile
# Python then byte-compiles only the modules that it imports, and must be allowed to keep them.
unexport PYTHONDONTWRITEBYTECODE

# CUDA 13 needs driver 580. With no NVIDIA driver, CUDA is empty and w2v runs on the CPU.
DRIVER := $(shell nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null \
	| sed -n '1s/^\([0-9][0-9]*\)\..*/\1/p')
CUDA ?= $(if $(DRIVER),$(shell [ $(DRIVER) -ge 580 ] && echo cuda13 || echo cuda12))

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
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile $(ARGS)

lint: dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

clean:
	rm -rf build dist .mypy_cache .pytest_cache .ruff_cache

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

# An empty file in the environment records each finished install.
$(VENV)/.demo: pyproject.toml | $(BIN)/pip
	$(INSTALL) --editable ".$(CUDA:%=[%])"
	@touch $@

# The tests run node2vec and karateclub as clients. They ask for NumPy 1, but work with 2.
$(VENV)/.dev: pyproject.toml | $(BIN)/pip
	$(INSTALL) --editable ".[test,lint,mpi,$(or $(CUDA),nvrtc)]"
	$(INSTALL) --no-deps node2vec==0.5.0 karateclub==1.3.3
	@touch $@
