version: 2
project_name: patchbay

before:
  hooks:
    - go run ./scripts/manual build

builds:
  # The version comes from the build information that Go records, so no linker flag sets it.
  - main: ./cmd/patchbay
    env: [CGO_ENABLED=0]
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - "*.md"
      - docs/*
      - src: build/completions/*
        dst: completions
        strip_parent: true
      - src: build/man/*
        dst: man/man1
        strip_parent: true

checksum:
  name_template: checksums.txt

changelog:
  disable: true
