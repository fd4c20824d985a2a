version: "2"

run:
  tests: true
  build-tags: [interop, cluster]

linters:
  default: standard
  enable: [copyloopvar, errorlint, gocritic, misspell, nilerr, nolintlint, revive, unconvert, usestdlibvars]
  settings:
    misspell:
      # Cassandra's messages are quoted as they are.
      ignore-rules: [substraction]
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # ST1005 wants errors in lower case, and clients match on Cassandra's, which are not.
      checks: [all, -ST1005, -QF1001, -QF1008]
  exclusions:
    generated: lax
    presets: [std-error-handling]
    rules:
      - linters: [revive]
        text: "^error-strings:"
      - linters: [gocritic]
        text: "^appendAssign:"

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
