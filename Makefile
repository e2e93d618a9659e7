PREFIX  ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)

GOLANGCI_LINT_VERSION := v2.12.2
GOLANGCI_LINT         ?= .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint

# The race detector needs a C compiler. Without one the tests still run.
RACE ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

.PHONY: build demo test lint interop scale install clean

build:
	CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o bin/goproxy ./cmd/goproxy

demo: build
	bin/goproxy demo

test:
	go test $(RACE) -timeout 20m ./...

lint: $(GOLANGCI_LINT)
	@unformatted=$$(git ls-files '*.go' | xargs gofmt -l); test -z "$$unformatted" || { echo "needs gofmt: $$unformatted"; exit 1; }
	go vet -tags interop,scale ./...
	$(GOLANGCI_LINT) run --build-tags interop,scale ./...

$(GOLANGCI_LINT):
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

interop:
	interop/setup.sh
	go test -tags interop -count=1 -timeout 15m ./interop/...

scale: build
	go test -tags scale -count=1 -timeout 30m -v ./scale

install: build
	install -d $(DESTDIR)$(PREFIX)/bin
	install -m 0755 bin/goproxy $(DESTDIR)$(PREFIX)/bin/goproxy

clean:
	rm -rf bin dist
