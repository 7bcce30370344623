PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
KAFKA_JARS := .cache/kafka
ASYNCAPI := .cache/asyncapi
DEPLOY_TOOLS := .cache/deploy
# These suites import the libraries of their own extras.
WITHOUT_EXTRAS := --ignore tests/export --ignore tests/deploy --ignore tests/docs

# make export-onnx [CHECKPOINT=DIR] [OUT=DIR] [LABELLED=FILE] [ENCODER_OUT=DIR] [ARGS=--allow-worse]
OUT ?= build/bundle
ENCODER_OUT ?= build/sentence-encoder

# $(call need,COMMAND,PACKAGE) stops with the name of the system package that is missing.
need = @command -v $(1) >/dev/null || { echo "$(1) is missing: install $(2)" >&2; exit 1; }

# Installing the package brings back the CPU's runtime, which a GPU install then swaps again.
keep_gpu = @if [ -e $(VENV)/.gpu ]; then $(swap_runtime); fi
# Both runtimes write to one folder, so neither may be left when the other is installed.
swap_runtime = $(BIN)/pip uninstall --quiet --yes onnxruntime onnxruntime-gpu && \
	$(BIN)/pip install --quiet --constraint constraints.txt "onnxruntime-gpu[cuda,cudnn]"

.PHONY: install demo test lint test-kafka test-train test-browser test-contract test-wheel \
	install-gpu bench chaos soak recovery kafka kafka-jars export-onnx contract test-deploy test-docs \
	configuration dashboard lock

install: $(VENV)/.base

install-gpu: $(VENV)/.base
	$(swap_runtime)
	@touch $(VENV)/.gpu

demo: $(VENV)/.base
	$(BIN)/insightnet demo $(FILE)

test: $(VENV)/.extra-test
	$(BIN)/pytest -m "not kafka and not hub and not browser" $(WITHOUT_EXTRAS)

test-kafka: $(VENV)/.extra-test kafka-jars
	$(BIN)/pytest -m kafka $(WITHOUT_EXTRAS)

test-train: $(VENV)/.extra-test $(VENV)/.extra-train
	$(BIN)/pytest -m hub $(WITHOUT_EXTRAS)
	$(BIN)/pytest tests/export

test-browser: $(VENV)/.extra-browser
	$(call need,chromium,chromium)
	$(BIN)/pytest -m browser $(WITHOUT_EXTRAS)

test-deploy: $(VENV)/.extra-deploy $(DEPLOY_TOOLS)/.installed kafka-jars
	$(call need,prometheus,prometheus)
	$(BIN)/pytest tests/deploy

test-docs: $(VENV)/.extra-test $(VENV)/.extra-train kafka-jars
	$(call need,curl,curl)
	$(BIN)/pytest tests/docs

test-contract: $(ASYNCAPI)/.installed
	NODE_PATH=$(ASYNCAPI)/node_modules node tools/validate_asyncapi.cjs docs/contract/asyncapi.json

test-wheel: $(VENV)/.base
	PYTHON=$(BIN)/python bash tools/check_wheel.sh

# mypy checks export/ against torch's own types.
lint: $(VENV)/.extra-lint $(VENV)/.extra-test $(VENV)/.extra-train
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# make bench [FEED=FILE] [ARGS=--help]
bench: $(VENV)/.extra-bench kafka-jars
	$(BIN)/python -m benchmarks.speed $(if $(FEED),"$(FEED)") $(ARGS)

chaos soak recovery: $(VENV)/.extra-test kafka-jars
	$(BIN)/python -m benchmarks.$@ $(ARGS)

# make kafka [DATA=DIR]
kafka: kafka-jars
	$(PYTHON) -m tools.local_kafka $(if $(DATA),--data "$(DATA)")

kafka-jars: $(KAFKA_JARS)/.fetched
	$(call need,java,openjdk-17-jre-headless)

export-onnx: $(VENV)/.extra-train
	$(BIN)/insightnet export $(if $(CHECKPOINT),"$(CHECKPOINT)") --out "$(OUT)" \
		$(if $(LABELLED),--labelled "$(LABELLED)") $(ARGS)
	$(BIN)/insightnet export-encoder --out "$(ENCODER_OUT)"

contract: $(VENV)/.base
	$(BIN)/insightnet contract --out docs/contract

configuration: $(VENV)/.base
	$(BIN)/python -m tools.configuration_page

dashboard: $(VENV)/.extra-deploy
	$(BIN)/python -m k8s.monitoring

lock: $(VENV)/.extra-deploy
	UV=$(BIN)/uv bash tools/lock_image.sh

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11+ is needed")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	$(keep_gpu)
	@touch $@

$(VENV)/.extra-%: $(VENV)/.base
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[$*]"
	$(keep_gpu)
	@touch $@

$(KAFKA_JARS)/.fetched: tools/kafka-pom.xml
	$(call need,mvn,maven)
	rm -rf $(KAFKA_JARS)
	mvn --batch-mode --quiet --strict-checksums --file $< -DoutputDirectory="$(CURDIR)/$(KAFKA_JARS)" \
		org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies
	@touch $@

$(ASYNCAPI)/.installed: Makefile
	$(call need,npm,npm)
	npm install --silent --ignore-scripts --prefix $(ASYNCAPI) @asyncapi/parser@3.4.0
	@touch $@

$(DEPLOY_TOOLS)/.installed: tools/deploy_tools.sh
	$(call need,micromamba,micromamba)
	$(call need,go,golang-go)
	$(call need,npm,npm)
	bash $< $(DEPLOY_TOOLS)
	@touch $@
