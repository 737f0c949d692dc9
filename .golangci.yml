version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # Imports point one way: see docs/architecture.md.
    depguard:
      rules:
        cell:
          files: ["**/cell/*.go", "!$test"]
          allow: [$gostd]
        sources:
          files: ["**/memtable/*.go", "**/sstable/*.go", "**/compaction/*.go"]
          list-mode: lax
          deny:
            - {pkg: github.com/mayfly-db/mayfly/internal, desc: the engine imports these}
            - {pkg: github.com/mayfly-db/mayfly/cql, desc: storage never sees syntax}
        engine:
          files: ["**/internal/{engine,reader,ruled,commitlog,clock,statefile}/*.go"]
          list-mode: lax
          deny:
            - {pkg: github.com/mayfly-db/mayfly/cql, desc: storage never sees syntax}
        cql:
          files: ["**/cql/**/*.go", "**/cql/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/mayfly-db/mayfly/nodetool, desc: front ends import cql}
            - {pkg: github.com/mayfly-db/mayfly/internal/shell, desc: front ends import cql}
            - {pkg: github.com/mayfly-db/mayfly/internal/server, desc: front ends import cql}
    staticcheck:
      # Error messages start with Cassandra's phrases, capitals included.
      checks: [all, -ST1005, -ST1000, -ST1003, -QF1008]
    revive:
      enable-default-rules: true
      rules:
        - name: error-strings
          disabled: true
  exclusions:
    generated: strict
    presets: [std-error-handling]

formatters:
  enable: [gofmt]
