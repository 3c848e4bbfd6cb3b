version: 2
project_name: mcpdig

builds:
  - main: ./cmd/mcpdig
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X mcpdig/cli.release={{ .Version }}"]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]

archives:
  - files: [README.md, completions/mcpdig.*, completions/_mcpdig]
    format_overrides:
      - goos: windows
        formats: [zip]

checksum:
  name_template: checksums.txt
