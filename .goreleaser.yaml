# goreleaser release --snapshot --clean builds all of this under dist/.
version: 2
project_name: astralis

before:
  hooks:
    - go run ./internal/dev/manual build

builds:
  - &build
    id: astralis
    main: ./cmd/astralis
    binary: astralis
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/astralis-go/astralis/internal/front/cli.version={{.Version}}"]
    mod_timestamp: "{{.CommitTimestamp}}"
  - <<: *build
    id: astralis-temporal
    dir: cmd/astralis-temporal
    main: .
    binary: astralis-temporal

archives:
  - files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs
      - { src: build/man/*, dst: man, strip_parent: true }
      - { src: build/completions/*, dst: completions, strip_parent: true }

nfpms:
  - formats: [deb]
    description: Run language models in typed Go programs, or as a coding agent, with a record of all they do
    maintainer: The Astralis project
    license: MIT
    section: devel
    recommends: [bubblewrap (>= 0.8), git]
    suggests: [golang-go]
    contents:
      - { src: build/man/*, dst: /usr/share/man/man1/ }
      - { src: build/completions/astralis.bash, dst: /usr/share/bash-completion/completions/astralis }
      - { src: build/completions/astralis.zsh, dst: /usr/share/zsh/vendor-completions/_astralis }
      - { src: build/completions/astralis.fish, dst: /usr/share/fish/vendor_completions.d/astralis.fish }
      - { src: LICENSE, dst: /usr/share/doc/astralis/copyright }

changelog:
  disable: true
