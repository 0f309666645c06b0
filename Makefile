# Needs only Python 3.15 or later and make. Everything is installed into .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INFER := $(BIN)/infer
CONFIG ?= $(wildcard configs/*.yaml)
JOBS ?= 1

.PHONY: help install demo test lint bench results regress baseline clean
.DELETE_ON_ERROR:

help: ## List the targets
	@sed -n 's/^\([a-z]*\):.*## /make \1: /p' $(MAKEFILE_LIST)

# An editable install compiles no bytecode by itself.
$(VENV)/installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python -m compileall -q src
	touch $@

$(VENV)/installed-%: $(VENV)/installed
	$(BIN)/python -m pip install --quiet --group $*
	touch $@

install: $(VENV)/installed-test $(VENV)/installed-lint ## Install infer and the development tools

demo: $(VENV)/installed ## Set a limit on a bundled workspace, and plot it
	$(INFER) limit --cls workspaces/search.json --plot results/demo.png

test: $(VENV)/installed-test ## Run the tests; ARGS go to pytest
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 $(ARGS)

lint: $(VENV)/installed-test $(VENV)/installed-lint ## Check style, types and layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/installed-bench ## Time infer beside its peers; ARGS go to the script
	$(BIN)/python benchmarks/run.py $(ARGS)

# Runs a command on every config, and fails at the end if any of them failed.
each_config = status=0; for config in $(CONFIG); do \
	$(INFER) $(1) $$config --jobs $(JOBS) $(ARGS) || status=1; done; exit $$status

results: $(VENV)/installed ## Bring the batches of CONFIG up to date, in JOBS processes
	@$(call each_config,run)

regress: $(VENV)/installed ## Compare them with their baselines
	@$(call each_config,regress)

baseline: $(VENV)/installed ## Record their baselines
	@$(call each_config,regress --update)

clean: ## Remove results/ and the caches
	rm -rf results dist .*_cache .hypothesis

# Rules to copy: `make results/NAME.COMMAND.json` for workspaces/NAME.json or NAME.yaml,
# and `make results/NAME.COMMAND.pdf`, which redraws the saved result without fitting.
COMMANDS := fit limit test significance scan interval impacts pulls yields gof

define result_rule
results/%.$(1).json: workspaces/%.$(2) | $(VENV)/installed
	$(INFER) $(1) $$< --output $$@
endef
$(foreach command,$(COMMANDS),$(foreach suffix,json yaml,$(eval $(call result_rule,$(command),$(suffix)))))

results/%.pdf: results/%.json
	$(INFER) plot $< --plot $@

# Keep the results that were made on the way to a plot.
.SECONDARY:
