TAGS := -tags=sqlite_fts5
LINT_VERSION := v2.15.0
LINT := bin/golangci-lint-$(LINT_VERSION)/golangci-lint
RACE_FLAG := $(if $(filter 1,$(RACE)),-race)
PKGS := ./...
PREFIX ?= /usr/local
DIST := dist

# The last tag, such as v1.2.0, or else the commit. A Debian version must start with a digit.
VERSION ?= $(or $(patsubst v%,%,$(shell git describe --tags --match 'v[0-9]*' 2>/dev/null)),\
	$(shell git log -1 --format=0.0.0+%cd.%h --date=format:%Y%m%d%H%M 2>/dev/null),0.0.0)
STAMP = -X main.stamp=$(VERSION)

.PHONY: build run demo install static dist test lint generate bench

build:
	go build $(TAGS) -ldflags '$(STAMP)' -o bin/lurker ./cmd/lurker
	go build -o bin/lurker-autonotes ./integrations/autonotes

run: build
	bin/lurker serve $(ARGS)

demo: build
	go run $(TAGS) ./internal/demo -lurker bin/lurker $(ARGS)

# make install [PREFIX=~/.local] [DESTDIR=FOLDER]. Under sudo it copies what `make` has built: root seldom has Go.
install: $(if $(SUDO_USER),,build)
	install -d $(DESTDIR)$(PREFIX)/bin
	install bin/lurker bin/lurker-autonotes $(DESTDIR)$(PREFIX)/bin

# The linker warns of dlopen, which SQLite would use for extensions. lurker loads none.
static:
	go build -trimpath $(TAGS),netgo,osusergo -ldflags '$(STAMP) -s -linkmode external -extldflags -static' -o bin/static/lurker ./cmd/lurker
	go build -trimpath -tags=netgo,osusergo -ldflags -s -o bin/static/lurker-autonotes ./integrations/autonotes

dist: static
	packaging/pack $(VERSION) $$(dpkg --print-architecture) bin/static $(DIST)

# make test [RACE=1] [PKGS=./internal/e2e] [ARGS='-run SASL']
test:
	go build $(TAGS) $(RACE_FLAG) -o bin/test/lurker ./cmd/lurker
	LURKER_BIN="$(CURDIR)/bin/test/lurker" go run ./internal/rig/report $(TAGS) $(RACE_FLAG) -count=1 -timeout=30m $(PKGS) $(ARGS)

OUR_FILES := find . \( -name .git -o -name node_modules -o -path ./bin -o -path ./dist \) -prune -o -type f

# Checksums, unlike `git diff`, also tell stale generated files from edits not yet committed.
CHECKSUMS := $(OUR_FILES) -exec cksum {} + | sort -k 3

lint: $(LINT) webui/node_modules
	@! $(OUR_FILES) -name '*.go' -exec gofmt -l {} + | sed 's/$$/: needs gofmt/' | grep .
	go mod tidy -diff
	go vet $(TAGS) ./...
	$(LINT) run
	npm --prefix webui run check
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

# The JavaScript checkers (webui) and the real MCP clients (internal/mcpclients). The program itself needs neither.
%/node_modules: %/package-lock.json
	npm --prefix $* ci --no-audit --no-fund
	@touch $@
