#!/usr/bin/env bash
# Tests and times ptxfft on this machine's GPU. `cargo xtask gpu-bundle` puts this beside the programs.
#
#   run.sh [PART...]
#
#   doctor     lists the driver and the cards
#   test       runs the suite and the command's tests on the GPU
#   example    runs the examples of stages and of whole kernels, and their tests
#   race       times those kernels beside their twins in CUDA C. It needs nvcc
#   large      runs the tests that need 40 GiB on the card, one at a time
#   sweep      checks a complex transform of every length to 20,000
#   sweep-real checks a real, cosine or sine transform of every length to 20,000
#   memcheck   runs the suite under compute-sanitizer's memcheck
#   racecheck  runs the suite under compute-sanitizer's racecheck
#   bench      runs the quick benchmark
#   full       runs the full benchmark, without the CPU, the transfers and the textbook kernels
#   random     runs the random suite in the same way
#   plans      times the plans of the full benchmark: new, and once the driver has seen them, in that process and the next
#   signal     runs the full benchmark's convolution and radio cases, with rustfft on one core
#
# With no part it runs doctor, test, example and bench. Reports go to $PTXFFT_REPORTS, or else to this folder.
#
#   PTXFFT_TESTS   words, one of which a test's name must contain: for test, large and the sanitizers
#   PTXFFT_SAMPLE  how many of a sweep's lengths to take, in a seeded order
#   PTXFFT_SEED    that of the random suite, or else 1
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
reports=${PTXFFT_REPORTS:-$here}
export PTXFFT_DEVICE=${PTXFFT_DEVICE:-gpu} PTXFFT_COMMAND=$here/ptxfft
processes=$(($(nproc) < 16 ? $(nproc) : 16))
read -ra filters <<< "${PTXFFT_TESTS:-}"

# Runs one test of the suite, under the command that follows its name. Shows all its output if it fails.
one_test() {
    local name=$1 log
    shift
    SECONDS=0
    if log=$("$@" "$here/test-suite" --include-ignored --exact "$name" 2>&1); then
        grep -o 'skipped .*' <<< "$log" || echo "ok $name ${PTXFFT_SHARD:+$PTXFFT_SHARD }(${SECONDS} s)"
    else
        printf 'FAILED %s\n%s\n' "$name" "$log"
        return 1
    fi
}
export here
export -f one_test

list_tests() {
    "$here/test-suite" --list "${filters[@]}" "$@" | sed -n 's/: test$//p'
}

# Those that are not ignored. The slow ones are late in the alphabet, and start first.
plain_tests() {
    list_tests "$@" | grep -vxFf <(list_tests --ignored) | tac
}

# The driver compiles one kernel at a time in a process, so each test gets a process of its own.
run_tests() {
    xargs -P "$processes" -I {} bash -c 'one_test "$@"' - {} "$@"
}

# Its kernels are used once, so they stay out of the driver's cache on disk.
sweep() {
    local shards=$((4 * processes))
    seq -f "PTXFFT_SHARD=%g/$shards" 0 $((shards - 1)) | CUDA_CACHE_DISABLE=1 xargs -P "$processes" -I {} \
        env {} bash -c 'one_test "$@"' - "lengths::to_20_000::$1"
}

sanitize() {
    local tool=$1 log
    # It loses track of launches that come from several threads at once.
    local sanitizer=(env RAYON_NUM_THREADS=1 compute-sanitizer --tool "$tool" --error-exitcode 1 --require-cuda-init no)
    log=$("${sanitizer[@]}" "$here/test-suite" --ignored "for_the_sanitizer::$tool" 2>&1) || true
    if ! grep -m 1 -E 'Invalid __global__ read|Race reported' <<< "$log"; then
        printf '%s\n%s missed a planted fault\n' "$log" "$tool"
        return 1
    fi
    echo "$tool finds the planted fault above; now the suite"
    # Left out: the tests that never use the GPU, the one whose allocation fails on purpose, and the
    # longest sweep, whose accesses the simulator checks.
    plain_tests --skip planner:: --skip planted_faults:: --skip kernels:: --skip assembly:: \
        --skip programs::launches:: --skip programs::growth:: --skip the_default_sample \
        --skip running_out_of_memory --skip every_length_to_1024 |
        run_tests "${sanitizer[@]}"
    echo "$tool found nothing"
}

# Several processes fill the driver's cache on disk first, so the one that times compiles nothing.
# The arguments are the name of the reports, the contenders to leave out, and options that choose cases.
full_benchmark() {
    local name=$1 skip=$2
    shift 2
    local bench=("$here/ptxfft" bench "$@")
    # A case that cannot be planned fails again below, where it is reported and stops no other.
    seq "$processes" | xargs -P "$processes" -I {} "${bench[@]}" --shard "{}/$processes" --plan-only --skip textbook || true
    "${bench[@]}" --skip "$skip" --json "$reports/$name.json" --plot "$reports/$name.svg"
}

# The driver's cache starts empty, and the second process finds there what the first compiled.
time_plans() (
    CUDA_CACHE_PATH=$(mktemp -d)
    trap 'rm -rf "$CUDA_CACHE_PATH"' EXIT
    export CUDA_CACHE_PATH CUDA_CACHE_DISABLE=0
    for name in plans plans-again; do
        "$here/ptxfft" bench --suite full --plan-only --json "$reports/$name.json"
    done
)

[ $# -gt 0 ] || set -- doctor test example bench
for part in "$@"; do
    echo "== $part"
    case $part in
        doctor) "$here/ptxfft" doctor ;;
        test)
            plain_tests | run_tests
            "$here/test-command" "${filters[@]}"
            ;;
        example)
            "$here/dedisperse"
            "$here/test-dedisperse"
            "$here/test-kernels"
            "$here/test-probes"
            ;;
        race)
            nvcc -O3 -arch=native -ptx "$here/twins.cu" -o "$reports/twins.ptx"
            "$here/race" "$reports/twins.ptx"
            ;;
        large) list_tests | grep ^large::on_a_gpu:: | processes=1 run_tests ;;
        sweep) sweep complex ;;
        sweep-real) sweep real_cosine_and_sine ;;
        memcheck | racecheck) sanitize "$part" ;;
        bench) "$here/ptxfft" bench --json "$reports/quick.json" --plot "$reports/quick.svg" ;;
        full) full_benchmark full cpu,transfers,textbook --suite full ;;
        random) full_benchmark random cpu,transfers,textbook --suite random --seed "${PTXFFT_SEED:-1}" ;;
        plans) time_plans ;;
        signal) full_benchmark signal transfers,textbook --suite full --only signal ;;
        *)
            echo "there is no part '$part'; the top of this script lists them" >&2
            exit 2
            ;;
    esac
done
