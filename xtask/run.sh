#!/usr/bin/env bash
# Tests and times ptxfft on this machine's GPU. `cargo xtask gpu-bundle` puts this beside the programs.
#
#   run.sh [PART...]
#
#   doctor     lists the driver and the cards
#   test       runs the suite and the command's tests on the GPU
#   large      runs the test that needs 40 GiB on the card
#   memcheck   runs the suite under compute-sanitizer's memcheck
#   racecheck  runs the suite under compute-sanitizer's racecheck
#   bench      runs the quick benchmark
#   full       runs the full benchmark
#
# With no part it runs doctor, test and bench. Reports go to $PTXFFT_REPORTS, or else to this folder.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
reports=${PTXFFT_REPORTS:-$here}
export PTXFFT_DEVICE=${PTXFFT_DEVICE:-gpu} PTXFFT_COMMAND=$here/ptxfft

# Runs one test of the suite, under the command that follows its name. Shows all its output if it fails.
one_test() {
    local name=$1 log
    shift
    if log=$("$@" "$here/test-suite" --exact "$name" 2>&1); then
        grep '^skipped' <<< "$log" || echo "$(grep -q '1 ignored' <<< "$log" && echo ignored || echo ok) $name"
    else
        printf 'FAILED %s\n%s\n' "$name" "$log"
        return 1
    fi
}
export here
export -f one_test

list_tests() {
    "$here/test-suite" --list "$@" | sed -n 's/: test$//p'
}

# The driver compiles one kernel at a time in a process, so each test gets a process of its own.
run_tests() {
    xargs -P "$(($(nproc) < 16 ? $(nproc) : 16))" -I {} bash -c 'one_test "$@"' - {} "$@"
}

sanitize() {
    local tool=$1 log
    local sanitizer=(compute-sanitizer --tool "$tool" --error-exitcode 1 --require-cuda-init no)
    log=$("${sanitizer[@]}" "$here/test-suite" --ignored "for_the_sanitizer::$tool" 2>&1) || true
    if ! grep -m 1 -E 'Invalid __global__ read|Race reported' <<< "$log"; then
        printf '%s\n%s missed a planted fault\n' "$log" "$tool"
        return 1
    fi
    echo "$tool finds the planted fault above; now the suite"
    # Left out: the tests that never use the GPU, and the one whose allocation fails on purpose.
    list_tests --skip planner:: --skip planted_faults:: --skip assembly:: --skip running_out_of_memory |
        run_tests "${sanitizer[@]}"
    echo "$tool found nothing"
}

[ $# -gt 0 ] || set -- doctor test bench
for part in "$@"; do
    echo "== $part"
    case $part in
        doctor) "$here/ptxfft" doctor ;;
        test)
            list_tests | run_tests
            "$here/test-command"
            ;;
        large) "$here/test-suite" --ignored offsets_past ;;
        memcheck | racecheck) sanitize "$part" ;;
        bench) "$here/ptxfft" bench --json "$reports/quick.json" --plot "$reports/quick.svg" ;;
        full) "$here/ptxfft" bench --suite full --json "$reports/full.json" --plot "$reports/full.svg" ;;
        *)
            echo "there is no part '$part'; the top of this script lists them" >&2
            exit 2
            ;;
    esac
done
