name: release

# A tag such as v1.2.3 builds, tests and publishes. A manual run stops before publishing.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # It fails in seconds, and not after the builds.
  tag:
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: node scripts/release.mjs check "$GITHUB_REF_NAME"

  check:
    uses: ./.github/workflows/test.yml

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64-gnu, runner: ubuntu-24.04 }
          - { platform: linux-x64-musl, runner: ubuntu-24.04 }
          - { platform: linux-arm64-gnu, runner: ubuntu-24.04-arm }
          - { platform: linux-arm64-musl, runner: ubuntu-24.04-arm }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: win32-x64-msvc, runner: windows-2025 }
          - { platform: win32-arm64-msvc, runner: windows-11-arm }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 26 }
      - if: endsWith(matrix.platform, '-gnu')
        uses: mamba-org/setup-micromamba@v2
      - if: endsWith(matrix.platform, '-gnu')
        run: |
          sudo apt-get update -qq && sudo apt-get install -y -qq nasm
          scripts/build-linux.sh "$(uname -m)"
          node __test__/package/smoke.mjs
          node dist/cli.js doctor
      - if: endsWith(matrix.platform, '-musl')
        run: |
          docker run --rm -v "$PWD:/src" -w /src rust:1.94-alpine sh -ec '
            apk add bash build-base nasm nodejs npm
            node scripts/build.mjs
            node __test__/package/smoke.mjs
            node dist/cli.js doctor'
      - if: matrix.platform == 'darwin-x64' || matrix.platform == 'win32-x64-msvc'
        uses: ilammy/setup-nasm@v1
      - if: runner.os != 'Linux'
        uses: dtolnay/rust-toolchain@stable
      - if: runner.os != 'Linux'
        run: |
          node scripts/build.mjs
          node __test__/package/smoke.mjs
          node dist/cli.js doctor
      - uses: actions/upload-artifact@v4
        with:
          name: binary-${{ matrix.platform }}
          path: agent-natives.${{ matrix.platform }}.*
          if-no-files-found: error

  pack:
    needs: [check, build]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 26 }
      - uses: actions/download-artifact@v4
        with: { pattern: binary-*, merge-multiple: true, path: "${{ runner.temp }}/binaries" }
      - run: node scripts/release.mjs pack "$RUNNER_TEMP/binaries" "$RUNNER_TEMP/packages"
      - uses: actions/upload-artifact@v4
        with: { name: packages, path: "${{ runner.temp }}/packages", if-no-files-found: error }

  # The only job that npm trusts, so it installs nothing. If it fails, run it again alone.
  publish:
    # A manual run can be on a tag too.
    if: github.event_name == 'push' && github.ref_type == 'tag'
    needs: pack
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v4
      # Trusted publishing needs npm 11.5.1, and this Node brings a later one.
      - uses: actions/setup-node@v4
        with: { node-version: 26 }
      - uses: actions/download-artifact@v4
        with: { name: packages, path: "${{ runner.temp }}/packages" }
      - run: node scripts/release.mjs publish "$RUNNER_TEMP/packages" "$GITHUB_REF_NAME"
