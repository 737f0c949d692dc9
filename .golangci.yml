version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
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
