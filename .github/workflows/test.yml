name: test

# The whole suite on each kind of machine. No job may fail in silence.
on:
  push:
    branches: ["**"]
  pull_request:
  workflow_call:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  linux-x64:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        # The test of slips takes its patches from the history.
        with: { fetch-depth: 0 }
      - uses: mamba-org/setup-micromamba@v2
      - name: Allow the user namespaces that tests need
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  native:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025, windows-11-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with: { fetch-depth: 0 }
      - uses: actions/setup-node@v4
        with: { node-version: 26 }
      - uses: dtolnay/rust-toolchain@stable
      - if: runner.os == 'Linux'
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap direnv exfat-fuse exfatprogs fish nano redis-server ripgrep sway \
            vim-tiny weston wl-clipboard xclip xvfb zsh
      - if: runner.os == 'macOS'
        run: brew install direnv fish nano nasm redis ripgrep
      - if: runner.os == 'Windows'
        run: choco install --no-progress ripgrep
      - if: matrix.runner == 'windows-2025'
        uses: ilammy/setup-nasm@v1
      - run: npm ci --ignore-scripts
      - id: build
        run: npm run build
      - run: node dist/cli.js doctor
      - if: steps.build.outcome == 'success' && !cancelled()
        run: npm test
      - if: runner.os == 'macOS' && !cancelled()
        name: Apple's own bash
        run: TEST_BASH=/bin/bash node scripts/test.mjs exec/shell

  alpine:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with: { fetch-depth: 0 }
      - name: Allow the user namespaces that tests need
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      # Not `container`, where actions do not run on arm64. Tests make sandboxes of their own, hence `--privileged`.
      - run: |
          docker run --rm --init --privileged -e CI -v "$PWD:/src" -w /src rust:1.94-alpine sh -ec '
            apk add bash bubblewrap build-base coreutils dash direnv exfatprogs fish fuse-exfat git less nano nasm \
              nodejs npm openssl procps-ng python3 redis ripgrep setpriv shadow-login sway util-linux vim weston \
              weston-backend-headless wl-clipboard xclip xvfb zsh
            git config --global safe.directory /src
            npm ci --ignore-scripts
            npm run build
            node dist/cli.js doctor
            npm test'
