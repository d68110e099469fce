version: "2"

run:
  build-tags: [e2e]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - forbidigo
    - ginkgolinter
    - gocognit
    - gocritic
    - intrange
    - lll
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        shipped:
          files: ["**/cmd/catalogpod/**", "**/pkg/**", "**/internal/**", "!$test"]
          deny:
            - pkg: github.com/operator-framework/operator-lifecycle-manager
              desc: OLM is the tests' oracle and stays out of the shipped binary
            - pkg: github.com/catalogpod/catalogpod/internal/testutil
        # Each of these imports only those above it.
        pkg:
          files: ["**/pkg/**", "**/internal/names/*", "**/internal/decode/*", "**/internal/text/*", "!$test"]
          deny:
            - pkg: github.com/catalogpod/catalogpod/internal/rollout
            - pkg: github.com/catalogpod/catalogpod/internal/catalog
            - pkg: github.com/catalogpod/catalogpod/internal/cluster
            - pkg: github.com/catalogpod/catalogpod/internal/registry
            - pkg: github.com/catalogpod/catalogpod/internal/controller
            - pkg: github.com/catalogpod/catalogpod/internal/cli
        rollout:
          files: ["**/internal/rollout/**", "!$test"]
          deny:
            - pkg: github.com/catalogpod/catalogpod/internal/catalog
            - pkg: github.com/catalogpod/catalogpod/internal/cluster
            - pkg: github.com/catalogpod/catalogpod/internal/registry
            - pkg: github.com/catalogpod/catalogpod/internal/controller
            - pkg: github.com/catalogpod/catalogpod/internal/cli
        catalog:
          files: ["**/internal/catalog/**", "!$test"]
          deny:
            - pkg: github.com/catalogpod/catalogpod/internal/cluster
            - pkg: github.com/catalogpod/catalogpod/internal/registry
            - pkg: github.com/catalogpod/catalogpod/internal/controller
            - pkg: github.com/catalogpod/catalogpod/internal/cli
        cluster:
          files: ["**/internal/cluster/**", "!$test"]
          deny:
            - pkg: github.com/catalogpod/catalogpod/internal/registry
            - pkg: github.com/catalogpod/catalogpod/internal/controller
            - pkg: github.com/catalogpod/catalogpod/internal/cli
        registry:
          files: ["**/internal/registry/**", "!$test"]
          deny:
            - pkg: github.com/catalogpod/catalogpod/internal/controller
            - pkg: github.com/catalogpod/catalogpod/internal/cli
        controller:
          files: ["**/internal/controller/**", "!$test"]
          deny:
            - pkg: github.com/catalogpod/catalogpod/internal/cli
        pure:
          files: ["**/pkg/**", "**/internal/rollout/**", "**/internal/catalog/**", "!$test"]
          deny:
            - pkg: k8s.io/client-go
              desc: this package decides, and has no client
            - pkg: sigs.k8s.io/controller-runtime
              desc: this package decides, and has no client
            - pkg: k8s.io/utils/clock
              desc: the time is in the snapshot
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      forbid:
        - pattern: ^(time\.(Now|Since|Until|After|AfterFunc|Sleep|Tick|NewTimer|NewTicker)|metav1\.Now)$
          msg: the time is in the snapshot
    lll:
      line-length: 130
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [revive, staticcheck]
        path: ^e2e/|_test\.go$
        text: should not use dot imports
      - linters: [forbidigo]
        path-except: ^(pkg|internal/rollout|internal/catalog)/
      - linters: [forbidigo]
        path: _test\.go$
      - linters: [lll]
        source: ^\s*// \+kubebuilder # a marker cannot be wrapped

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/catalogpod/catalogpod]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
