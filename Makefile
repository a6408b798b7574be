# `make run` and `make test` install what they need into .venv and .tools, inside the checkout.
# ARGS goes to the command: make run ARGS="--port 9000", make quick ARGS="tests/ledger -x".

BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check --quiet
# The `coop` that an older pip writes imports `re`, and takes half as long again.
NEW_PIP := "pip>=25.2"
PYTEST := $(BIN)/python -m pytest -q
PROCESSES ?= 2
# Those that also run on PostgreSQL. JOURNEYS=tests/journeys runs them all there.
JOURNEYS ?= tests/journeys/test_races.py tests/journeys/test_main_job.py
# Django's checks read a home, and it must not be yours.
SCRATCH := COOP_HOME="$(CURDIR)/.tools/no-home"
# Workers inherit the server's environment, and their own make would obey this one's variables.
# A Mac's make is a stub that also sets some for compilers.
UNSET_OWN := unset MAKEFLAGS MAKELEVEL MAKEOVERRIDES MFLAGS ARGS PYTHON; \
	[ "$$CPATH" != /usr/local/include ] || unset CPATH LIBRARY_PATH SDKROOT

.PHONY: run test quick lint test-postgres test-install demo reference bench pins tools vendors
.NOTPARALLEL:

run: .venv/.run
	@echo "Your coop command is $(CURDIR)/$(BIN)/coop"
	@echo 'Next, in another terminal:'
	@echo '    export PATH="$$PATH:$(CURDIR)/$(BIN)"'
	@echo '    coop project add NAME PATH'
	@$(UNSET_OWN); exec $(BIN)/coop serve $(ARGS)

test: tools lint test-postgres
	$(PYTEST) -n $(PROCESSES) --dist worksteal $(ARGS)

quick: .venv/.test
	$(PYTEST) -n $(PROCESSES) -m "not live" $(ARGS)

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(SCRATCH) $(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m django makemigrations --check --dry-run --settings tests.support.settings

# Whatever uses the ledger, once more, on a PostgreSQL that is started for the purpose.
test-postgres: tools
	$(BIN)/python -m tests.support.postgres $(PYTEST) -n $(PROCESSES) -m "not live" \
		tests/ledger tests/activity tests/fleet/launch tests/fleet/worker tests/fleet/queue tests/control
	$(BIN)/python -m tests.support.postgres $(PYTEST) -n $(PROCESSES) $(JOURNEYS)

test-install: tools
	tools/check-install $(ARGS)

demo: .venv/.test vendors
	@exec $(BIN)/python -m tools.demo $(ARGS)

reference: .venv/.test
	$(BIN)/python -m tools.reference

bench: tools
	@tools/install-peers
	$(BIN)/python -m tools.benchmarks $(ARGS)

# After a change to the dependencies in pyproject.toml. ARGS=--upgrade moves every pin.
COMPILE := $(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 \
	--no-header --no-annotate --extra postgres
pins:
	$(COMPILE) --extra test -o requirements/test.txt $(ARGS)
	$(COMPILE) --constraint requirements/test.txt -o requirements/run.txt

tools: .venv/.test .tools/venv3.11/.run .tools/venv3.15/.run
	@tools/install-system-packages node sshd libatomic chromium postgres fonts ps openssl curl sandbox \
		git-lfs git-crypt
	@tools/install-vendors
	@tools/install-gh
	@tools/install-python 3.9

# The oldest and the newest Python that Coop runs on, each for one journey.
.tools/venv%/.run: requirements/run.txt | .venv/.test
	@tools/install-python $*
	@.tools/bin/python$* -m venv --without-pip $(@D)
	@$(PIP) --python $(@D)/bin/python install -r requirements/run.txt
	@touch $@

vendors:
	@tools/install-system-packages node
	@tools/install-vendors

$(BIN)/pip:
	@tools/make-venv

.venv/.run: requirements/run.txt pyproject.toml | $(BIN)/pip
	@echo "Installing Coop's packages into .venv"
	@$(PIP) install -r requirements/run.txt $(NEW_PIP)
	@$(PIP) install --no-deps --editable .
	@touch $@

.venv/.test: requirements/test.txt .venv/.run
	@echo "Installing the tests' packages into .venv"
	@$(PIP) install -r requirements/test.txt
	@touch $@
