# What is shipped: the image, the archives and the install files.

RELEASE_FLAGS = -version='$(VERSION)' -ldflags='$(LDFLAGS)' -platforms='$(PLATFORMS)'

.PHONY: image
image: PLATFORMS ?= linux/amd64,linux/arm64
image: ## Push the image to IMAGE=registry/name:tag, or else save it in dist/
	go run ./hack/release image $(RELEASE_FLAGS) $(if $(PLAIN_HTTP),-plain-http=$(PLAIN_HTTP)) \
		$(if $(IMAGE),-name='$(IMAGE)',-name='localhost/catalogpod:$(VERSION)' -save=dist/catalogpod_$(VERSION)_image.tar)

.PHONY: dist
dist release: PLATFORMS ?= linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64
dist: ## Write archives and checksums to dist/; PLATFORMS=os/arch,... chooses some
	go run ./hack/release dist $(RELEASE_FLAGS)

comma := ,
space := $() $()
LINUX_PLATFORMS = $(subst $(space),$(comma),$(filter linux/%,$(subst $(comma),$(space),$(PLATFORMS))))

.PHONY: release
release: DIST ?= dist/$(VERSION)
release: DOWNLOAD ?= file://$(abspath $(DIST))
release: $(HELM) $(CYCLONEDX) ## Push the image and the chart of VERSION=vX.Y.Z to REGISTRY, and write the other files to dist/
	@[[ '$(origin VERSION)' != file && '$(VERSION)' =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$$ && -n '$(REGISTRY)' ]] || \
		{ echo 'usage: make release VERSION=v1.2.3 REGISTRY=registry.example.com/team' >&2; exit 2; }
	@[[ -z $$(ls -A '$(DIST)' 2>/dev/null) ]] || { echo '$(DIST) is not empty' >&2; exit 2; }
	go run ./hack/release dist $(RELEASE_FLAGS) -out='$(DIST)'
	image=$$(go run ./hack/release image $(RELEASE_FLAGS) -platforms='$(LINUX_PLATFORMS)' \
		-plain-http=$(or $(PLAIN_HTTP),false) -name='$(REGISTRY)/catalogpod:$(VERSION)'); \
	IMAGE_DIGEST=$$image HELM=$(HELM) CYCLONEDX=$(CYCLONEDX) VERSION='$(VERSION)' REGISTRY='$(REGISTRY)' DIST='$(DIST)' \
		DOWNLOAD='$(DOWNLOAD)' PLAIN_HTTP='$(PLAIN_HTTP)' hack/release/release.sh

GENERATE += generate-install generate-reference

# A chart can read only its own files.
.PHONY: generate-chart-crds
generate-chart-crds: generate-crds
	cp crds/*.yaml deploy/chart/files/

.PHONY: generate-install
generate-install: generate-chart-crds $(HELM)
	for flavour in all delegated openshift; do \
		{ \
			echo '# Code generated from deploy/chart by `make generate`. DO NOT EDIT.'; \
			echo '# The image is a placeholder for your own: see docs/install.md.'; \
			HELM=$(HELM) hack/install-file.sh deploy/chart $$flavour --set=image=registry.invalid/catalogpod; \
		} > deploy/install-$$flavour.yaml; \
	done

.PHONY: generate-reference
generate-reference:
	go run ./hack/reference > docs/reference.md
