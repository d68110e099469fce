# The real OLM and opm, built on first use from the versions that hack/peers pins.

PEERS := $(call tool-dir,peers)
OLM_CATALOG := $(PEERS)/catalog

# Depend on these: a file that is included earlier sees the variables only in recipes.
.PHONY: olm-catalog opm peers
opm: $(PEERS)/opm
olm-catalog: $(OLM_CATALOG)
peers: $(addprefix $(PEERS)/,catalog olm package-server copy-content cpb opm grpc_health_probe configmap-server)

build-peer = go -C hack/peers build -mod=readonly -o $@
PEER_FLAGS := -tags=containers_image_openpgp -ldflags='-s -w'

$(addprefix $(PEERS)/,catalog olm package-server copy-content):
	$(build-peer) $(PEER_FLAGS) github.com/operator-framework/operator-lifecycle-manager/cmd/$(@F)
$(PEERS)/cpb:
	$(build-peer) $(PEER_FLAGS) github.com/operator-framework/operator-lifecycle-manager/util/cpb
$(PEERS)/opm:
	$(build-peer) $(PEER_FLAGS) github.com/operator-framework/operator-registry/cmd/opm
$(PEERS)/grpc_health_probe:
	$(build-peer) $(PEER_FLAGS) github.com/grpc-ecosystem/grpc-health-probe

# Without cgo it builds, and then fails at start: it keeps its catalog in SQLite.
$(PEERS)/configmap-server:
	CGO_ENABLED=1 CGO_CFLAGS=-O0 $(build-peer) -tags=containers_image_openpgp,netgo,osusergo,sqlite_omit_load_extension \
		-ldflags='-s -w -extldflags=-static' github.com/operator-framework/operator-registry/cmd/configmap-server
