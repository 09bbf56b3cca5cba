version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gochecknoinits, intrange, misspell, modernize, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
