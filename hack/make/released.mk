# The last release, built from git history, for the specs that upgrade from it or compare with it.

RELEASED_COMMIT := e9b2cd9fd1ab9622d8f96c978fa3b624dd84263d
# Its tree, with bin/catalogpod. Empty in a shallow clone or an archive, where those specs are skipped.
export E2E_RELEASED := $(shell git cat-file -e $(RELEASED_COMMIT) 2>/dev/null && echo '$(CACHE)/released-$(RELEASED_COMMIT)')

.PHONY: released
e2e e2e-cluster: released

ifeq ($(E2E_RELEASED),)
released:
	@echo 'Git history lacks $(RELEASED_COMMIT): skipping the specs that need the last release.'
else
released: $(E2E_RELEASED)/bin/catalogpod

$(E2E_RELEASED)/bin/catalogpod:
	mkdir -p $(E2E_RELEASED)
	git archive $(RELEASED_COMMIT) | tar -x -C $(E2E_RELEASED)
	$(MAKE) -C $(E2E_RELEASED) build VERSION=$(RELEASED_COMMIT)
endif
