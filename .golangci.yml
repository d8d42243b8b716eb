version: "2"

run:
  build-tags: [sqlite_fts5]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - misspell
    - nilnesserr
    - nolintlint
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign

  settings:
    depguard:
      rules:
        bouncer:
          files: ["**/bouncer/**", "!**/bouncer/listener/**"]
          deny:
            - { pkg: lurker/bouncer/listener, desc: &door "front doors call the core, never the reverse" }
            - { pkg: lurker/mcp, desc: *door }
            - { pkg: lurker/oauth, desc: *door }
            - { pkg: lurker/webui, desc: *door }
            - { pkg: lurker/internal/control, desc: *door }
            - { pkg: lurker/integrations, desc: &wiring "only cmd/lurker wires integrations in" }
        drivers:
          files: ["!$test", "!**/cmd/lurker/**"]
          deny:
            - { pkg: lurker/bouncer/upstream, desc: "a network is known only through bouncer/link" }
        history:
          files: ["**/history/**"]
          deny:
            - { pkg: lurker/bouncer, desc: "history is storage and knows nothing of live state" }
            - { pkg: lurker/mcp, desc: *door }
            - { pkg: lurker/oauth, desc: *door }
            - { pkg: lurker/webui, desc: *door }
            - { pkg: lurker/internal/control, desc: *door }
            - { pkg: lurker/integrations, desc: *wiring }
        mcp:
          files: ["**/mcp/**"]
          deny:
            - { pkg: lurker/integrations, desc: *wiring }
        product:
          files: ["!$test", "!**/internal/rig/**", "!**/internal/bench/**"]
          deny:
            - { pkg: lurker/internal/rig, desc: "the rig is for tests" }
    errcheck:
      exclude-functions:
        - (*database/sql.Tx).Rollback # deferred, and a no-op after Commit
    nolintlint:
      require-explanation: true
      require-specific: true

  exclusions:
    presets: [std-error-handling] # Close, Flush, Print and the like

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
