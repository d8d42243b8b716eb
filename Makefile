TAGS := -tags=sqlite_fts5
LINT_VERSION := v2.15.0
LINT := bin/golangci-lint-$(LINT_VERSION)/golangci-lint
RACE_FLAG := $(if $(filter 1,$(RACE)),-race)
PKGS := ./...

.PHONY: build run test lint generate bench

build:
	go build $(TAGS) -o bin/lurker ./cmd/lurker

run: build
	bin/lurker serve $(ARGS)

# make test [RACE=1] [PKGS=./internal/e2e] [ARGS='-run SASL']
test:
	go build $(TAGS) $(RACE_FLAG) -o bin/test/lurker ./cmd/lurker
	LURKER_BIN="$(CURDIR)/bin/test/lurker" go run ./internal/rig/report $(TAGS) $(RACE_FLAG) -count=1 $(PKGS) $(ARGS)

# Checksums, unlike `git diff`, also tell stale generated files from edits not yet committed.
CHECKSUMS := find . -type f -not -path './.git/*' -not -path './bin/*' -exec cksum {} + | sort -k 3

lint: $(LINT)
	@! gofmt -l . | sed 's/$$/: needs gofmt/' | grep .
	go mod tidy -diff
	go vet $(TAGS) ./...
	$(LINT) run
	@$(CHECKSUMS) >bin/checksums
	@$(MAKE) --no-print-directory generate
	@$(CHECKSUMS) | diff bin/checksums - || { echo 'These generated files were out of date.'; exit 1; }

# Generators start with `go run`, which gets the build tag only through GOFLAGS.
generate:
	GOFLAGS="$$(go env GOFLAGS) $(TAGS)" go generate ./...

bench: build
	go run $(TAGS) ./internal/bench -lurker bin/lurker $(ARGS)

# Built from source, so it matches the local Go and stays out of go.mod.
$(LINT):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
