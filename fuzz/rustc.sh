#!/bin/sh
# Adds libFuzzer's counters to the workspace's crates. The arithmetic has no branch to learn from, and
# would run many times slower with them. Tracing comparisons is left out where it costs more than it finds.
case $CARGO_CRATE_NAME in
    glovebox_torus | build_script_build | "") exec "$@" ;;
    glovebox_tfhe | glovebox_pool | glovebox_circuit | glovebox_compile | glovebox_fuzz) compares= ;;
    *) compares=-Cllvm-args=-sanitizer-coverage-trace-compares ;;
esac
exec "$@" $compares -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    --cfg=fuzzing -Coverflow-checks -Cdebug-assertions
