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

# These tests never use the GPU. The one that runs out of memory does so on purpose.
sanitize() {
    compute-sanitizer --tool "$1" --error-exitcode 1 "$here/test-suite" \
        --skip planner:: --skip planted_faults:: --skip assembly:: --skip running_out_of_memory
}

[ $# -gt 0 ] || set -- doctor test bench
for part in "$@"; do
    echo "== $part"
    case $part in
        doctor) "$here/ptxfft" doctor ;;
        test)
            "$here/test-suite"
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
