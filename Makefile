# "make help" lists the targets. CONTRIBUTING.md says what each needs.

# .ci/run installs what the machine lacks into .tools.
export PATH := $(CURDIR)/.tools/bin:$(PATH)

# Flags for the target's own command: make interop ARGS='-run Memory -v'
ARGS =
FUZZTIME = 20s
CASES = ../shared

.PHONY: build test race soak vet lint cross examples peers interop conformance compat bench bench-check fuzz docs snapshot clean help

build: ## Build bin/patchbay
	CGO_ENABLED=0 go build -o bin/patchbay ./cmd/patchbay

test: ## Run the tests that need only Go
	go test $(ARGS) ./...

race: ## Run them under the race detector
	go test -race $(ARGS) ./...

soak: ## Make 100,000 calls over every transport amid faults; ARGS='-soak.seed 2' makes others
	go test -count=1 -timeout 30m -v -run '^TestSoak$$' . -soak.calls 100000 $(ARGS)

vet: ## Run go vet
	go vet -tags interop ./...

lint: ## Run golangci-lint, on tests too
	golangci-lint run --allow-serial-runners $(ARGS) ./...

cross: ## Build and vet for macOS and Windows
	GOOS=darwin GOARCH=arm64 go build ./...
	GOOS=darwin GOARCH=arm64 go vet ./...
	GOOS=windows GOARCH=amd64 go build ./...
	GOOS=windows GOARCH=amd64 go vet ./...

examples: ## Test examples/agent, which is a module of its own
	cd examples/agent && go vet ./... && go test $(ARGS) ./...

# A copy of the lock file marks a finished install. File times would not do: git changes them.
peers: ## Install the pinned servers, clients and peers from npm
	@cd interop && cmp -s package-lock.json node_modules/.installed || \
		{ rm -rf node_modules && npm ci && cp package-lock.json node_modules/.installed; }

interop: peers ## Test against real servers and clients, and test a release
	SCRIPTED_MODEL=$(realpath $(CASES)/peers/scripted_model.py) go test -tags interop -count=1 -timeout 30m $(ARGS) ./interop/...

conformance: peers ## Run the official conformance suite on the client and on the gateway
	scripts/conformance-client
	scripts/conformance-server

compat: build ## Run the Claude Code compatibility cases, if CASES names a folder that has them
ifeq ($(wildcard $(CASES)/compat/run.py),)
	@echo "compat: skipped, as $(CASES) holds no cases"
else
	python3 $(CASES)/compat/run.py --cmd bin/patchbay $(ARGS) $(CASES)/compat/same $(CASES)/compat/beyond
	python3 $(CASES)/forms/check.py bin/patchbay
endif

bench: peers ## Time patchbay beside its floors and peers; ARGS='-h' lists the options
	go run ./bench $(ARGS)

bench-check: peers ## Run each benchmark once, to see that it works
	go run ./bench -quick $(ARGS)

fuzz: ## Run each fuzz test, or those that ARGS matches, for FUZZTIME
	scripts/fuzz $(FUZZTIME) $(ARGS)

docs: ## Regenerate docs/commands.md
	go test ./scripts/manual -update

snapshot: ## Build the release archives for every platform into dist
	goreleaser release --snapshot --clean

clean: ## Remove what was built
	rm -rf bin build dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-12s %s\n", $$1, $$2 }' Makefile
