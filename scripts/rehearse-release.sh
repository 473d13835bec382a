#!/usr/bin/env bash
# Releases to a registry on loopback, and installs from there. It needs a built addon, on Linux with glibc.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/toolchains.sh

use_newest_node
use_conda_forge zig zig=0.15
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
# Not in package.json, because they need a newer Node than the package does.
npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund --loglevel=error verdaccio@6.10.4 pnpm@12.31.0 npm@12.2.3
# With a network of its own, no setting of npm can lead to another registry.
TEST_RELEASE_TOOLS=$folder/node_modules bwrap --dev-bind / / --unshare-net --die-with-parent \
  node --test --test-reporter=spec __test__/package/release.mjs
