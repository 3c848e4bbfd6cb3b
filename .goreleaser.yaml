# docs/install.md says how to make a release. Every timestamp is the commit's,
# so that the same commit gives the same files.
version: 2
project_name: mcpdig

env: [CGO_ENABLED=0]

before:
  hooks:
    - go run -trimpath ./docs/man build/man {{ .Version }} {{ slice .CommitDate 0 10 }}

builds:
  - main: ./cmd/mcpdig
    flags: [-trimpath]
    ldflags: ["-s -w -X mcpdig/cli.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]

# A package manager sorts this after the last release and before the next.
snapshot:
  version_template: "{{ incpatch .Version }}-snapshot.{{ .ShortCommit }}"

archives:
  - wrap_in_directory: true
    format_overrides:
      - goos: windows
        formats: [zip]
    builds_info: { owner: root, group: root, mode: 0755, mtime: "{{ .CommitDate }}" }
    files:
      - src: "*.md"
        info: &plain { owner: root, group: root, mode: 0644, mtime: "{{ .CommitDate }}" }
      - { src: "docs/*.*", dst: docs, info: *plain }
      - { src: "completions/mcpdig.*", dst: completions, info: *plain }
      - { src: completions/_mcpdig, info: *plain }
      - { src: "build/man/*.1.gz", dst: man/man1, info: *plain }

nfpms:
  - formats: [deb, rpm]
    file_name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    maintainer: The mcpdig project
    description: |-
      Client and debugger for MCP servers
      mcpdig calls MCP servers and gives every reply a verdict: which layer
      spoke, what it said, whether anything ran, and what to do next.
    section: devel
    priority: optional
    recommends: [ca-certificates]
    mtime: "{{ .CommitDate }}"
    rpm:
      buildhost: localhost
    contents:
      - src: completions/mcpdig.bash
        dst: /usr/share/bash-completion/completions/mcpdig
        file_info: &readable { mode: 0644, mtime: "{{ .CommitDate }}" }
      - { src: completions/mcpdig.fish, dst: /usr/share/fish/vendor_completions.d/mcpdig.fish, file_info: *readable }
      - { src: completions/_mcpdig, dst: /usr/share/zsh/vendor-completions/_mcpdig, file_info: *readable, packager: deb }
      - { src: completions/_mcpdig, dst: /usr/share/zsh/site-functions/_mcpdig, file_info: *readable, packager: rpm }
      - { src: "build/man/*.1.gz", dst: /usr/share/man/man1, file_info: *readable }
      - { src: "docs/*.*", dst: /usr/share/doc/mcpdig, file_info: *readable }
      - { type: dir, dst: /usr/share/doc/mcpdig, file_info: { mode: 0755, mtime: "{{ .CommitDate }}" }, packager: rpm }

checksum:
  name_template: checksums.txt

# The files stay in dist/: there is no host to publish them to.
release:
  disable: true
changelog:
  disable: true
