#!/usr/bin/env bash
# Wraps rustc, to add libFuzzer's coverage to our own crates. The libraries have fuzzers of their own.
if [[ ${CARGO_PKG_NAME:-} == *natives* && ${CARGO_CRATE_NAME:-} != build_script_build ]]; then
  coverage=(level=4 inline-8bit-counters pc-table trace-compares)
  exec "$@" -Copt-level=1 -Cdebug-assertions -Cpasses=sancov-module "${coverage[@]/#/-Cllvm-args=-sanitizer-coverage-}"
fi
exec "$@"
