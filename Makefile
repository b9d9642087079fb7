# Everything uses the release profile and the whole workspace's features, so that wasmtime and kube are built once.
CARGO_BUILD := cargo build --release --locked --workspace
DAVIT := target/release/davit
BUNDLED := status networkpolicy application bootstrap openshift-legacy
EXAMPLES := mirror
TEST_GUESTS := probe wasi-probe
BENCH_GUESTS := $(addprefix bench-,$(notdir $(wildcard tests/bench/guests/*)))
GUEST_BUILD = hack/with-wasm $(DAVIT) build --profile guest --out target/plugins $(addprefix --package ,$(1)) -- --locked
PYTHON_EXAMPLE := target/plugins/mirror-python.wasm

.PHONY: build test demo dist bench soak manifests lint clean

build: $(PYTHON_EXAMPLE)
	$(CARGO_BUILD)
	$(call GUEST_BUILD,$(BUNDLED) $(EXAMPLES) $(TEST_GUESTS))

# No two builds of it are alike, and the host takes a while to compile each, so it is made only when a source changes.
$(PYTHON_EXAMPLE): plugins/examples/mirror-python/mirror.py $(wildcard wit/*.wit) hack/python-tools.txt
	mkdir -p $(@D)
	hack/with-python componentize-py --quiet -d wit -w controller componentize -p $(<D) -o $@.part mirror
	mv $@.part $@

test: build
	hack/tool --install docker-registry helm oras cosign promtool
	cargo test --release --locked --workspace

demo: build
	hack/demo

dist: build
	hack/dist $(BUNDLED) $(EXAMPLES)

bench: build
	$(call GUEST_BUILD,$(BENCH_GUESTS))
	tests/bench/run $(ARGS)

soak: build
	target/release/davit-soak $(ARGS)

manifests:
	hack/manifests > deploy/manifests/davit.yaml

lint:
	hack/lint $(BUNDLED) $(EXAMPLES) $(TEST_GUESTS) $(BENCH_GUESTS)

clean:
	rm -rf target dist
