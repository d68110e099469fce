# Checks of what is not Go. Programs that are not Go come from PATH, or else from Debian's or Ubuntu's packages.

CHECKERS := $(call tool-dir,checkers)
CYCLONEDX := $(CHECKERS)/cyclonedx-gomod
SHELLCHECK := $(or $(shell command -v shellcheck),$(CACHE)/debian/shellcheck)
PROMTOOL := $(or $(shell command -v promtool),$(CACHE)/debian/promtool)
PROMETHEUS := $(or $(shell command -v prometheus),$(CACHE)/debian/prometheus)

$(CYCLONEDX):
	go -C hack/checkers build -mod=readonly -o $@ github.com/CycloneDX/cyclonedx-gomod/cmd/cyclonedx-gomod
$(CHECKERS)/actionlint:
	go -C hack/checkers build -mod=readonly -o $@ github.com/rhysd/actionlint/cmd/actionlint
$(CHECKERS)/govulncheck:
	go -C hack/checkers build -mod=readonly -o $@ golang.org/x/vuln/cmd/govulncheck
$(CACHE)/debian/shellcheck $(CACHE)/debian/prometheus:
	hack/debian-program.sh $(@D) $(@F)
# Newer distributions have it in a package of its own.
$(CACHE)/debian/promtool: | $(CACHE)/debian/prometheus
	[[ -e $@ ]] || hack/debian-program.sh $(@D) promtool

.PHONY: lint-scripts
lint-scripts: $(CHECKERS)/actionlint $(SHELLCHECK) ## Lint the workflows and the shell scripts
	$(CHECKERS)/actionlint -shellcheck=$(SHELLCHECK) .github/workflows/*.yaml
	$(SHELLCHECK) .ci/* $$(git ls-files '*.sh')

.PHONY: alerts
alerts: $(HELM) $(PROMTOOL) ## Test the alerts with promtool
	HELM=$(HELM) PROMTOOL=$(PROMTOOL) go test -count=1 -run=Alert ./deploy

.PHONY: vulncheck
vulncheck: $(CHECKERS)/govulncheck ## Look for known vulnerabilities; asks vuln.go.dev
	$< ./cmd/... ./pkg/...
