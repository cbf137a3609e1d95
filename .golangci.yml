version: "2"
linters:
  default: standard
  enable: [copyloopvar, errorlint, forbidigo, misspell, nilerr, unconvert, unparam, wastedassign]
  settings:
    forbidigo:
      forbid:
        - {pattern: '^testing\.AllocsPerRun$', msg: "it counts other goroutines too; use testenv.Allocations"}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: 'internal/testenv/|bench/', linters: [forbidigo]}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
