#!/usr/bin/env bash
# Runs the queue's tests against the oldest BullMQ that docs/pool.md allows, in a copy of the built package.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/toolchains.sh

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund --loglevel=error bullmq@5.81.0
stage_checkout "$folder/package"
cp ./*.node ./*.keeper "$folder/package"
# These are nearer to the code that imports BullMQ than the checkout's own packages are.
ln -s "$folder/node_modules" "$folder/package/dist/node_modules"
ln -s "$folder/node_modules" "$folder/package/__test__/node_modules"
node "$folder/package/scripts/test.mjs" pool/bullmq
