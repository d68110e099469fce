# docs/performance.md describes the scenarios and the flags.

# No guard is about OLM, and it takes minutes to build and to measure.
BENCH_OLM := $(filter 1,$(WITH_OLM))

.PHONY: bench
bench: build opm $(if $(BENCH_OLM),olm-catalog) ## Check speed and memory; BENCH='-scenarios=speed' runs a part, WITH_OLM=1 adds OLM
	go build -o bin/bench ./hack/bench
	bin/bench -opm=$(PEERS)/opm $(if $(BENCH_OLM),-olm=$(OLM_CATALOG)) $(BENCH)
