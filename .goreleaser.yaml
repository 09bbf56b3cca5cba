# Run through packaging/release, which supplies VERSION and the files in bin/.
version: 2
project_name: pollux

builds:
  - main: ./cmd/pollux
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    # Inlining only where a profile shows time being spent keeps the binary under 25 MB.
    gcflags:
      - all=-l
      - std=
      - net/...=-l
      - vendor/...=-l
      - text/...=-l
      - archive/...=-l
      - database/...=-l
      - log/...=-l
      - mime/...=-l
      - flag=-l
      - math/big=-l
      - crypto/ecdsa=-l
      - crypto/elliptic=-l
      - crypto/hpke=-l
      - crypto/rsa=-l
      - crypto/tls=-l
      - crypto/x509=-l
      - encoding/asn1=-l
      - encoding/gob=-l
      - encoding/xml=-l
      - github.com/go-json-experiment/...=
      - github.com/klauspost/...=
      - pollux/internal/fs/...=
      - pollux/internal/guard/secret=
      - pollux/internal/llm/...=
      - pollux/internal/session/...=
      - pollux/internal/wire/...=
      - pollux/internal/session/export=-l
      - pollux/internal/session/postgres=-l
    ldflags: [-s -w -funcalign=8]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - name_template: "pollux_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs/*
      - { src: bin/THIRD-PARTY.txt, strip_parent: true }
      - { src: bin/completions/*, dst: completions, strip_parent: true }

nfpms:
  - formats: [deb, rpm]
    description: A coding agent for editors, scripts and the terminal
    maintainer: Pollux maintainers
    license: Apache-2.0
    section: devel
    contents:
      - { src: LICENSE, dst: /usr/share/doc/pollux/copyright }
      - { src: bin/THIRD-PARTY.txt, dst: /usr/share/doc/pollux/THIRD-PARTY.txt }
      - { src: bin/completions/pollux.bash, dst: /usr/share/bash-completion/completions/pollux }
      - { src: bin/completions/pollux.fish, dst: /usr/share/fish/vendor_completions.d/pollux.fish }
      - { src: bin/completions/pollux.zsh, dst: /usr/share/zsh/vendor-completions/_pollux, packager: deb }
      - { src: bin/completions/pollux.zsh, dst: /usr/share/zsh/site-functions/_pollux, packager: rpm }

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ .Env.VERSION }}"

changelog:
  disable: true
