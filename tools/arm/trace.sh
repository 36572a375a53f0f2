# Source this from bash, in the repository's root, after target.sh.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mapfile -t paths < <(tools/kernels "$rows" | cut -f1)
((${#paths[@]}))
examples=${CARGO_TARGET_DIR:-target}/$target/release/examples
cargo build -q --release --target "$target" -p modlane --example steps

# [sample=N] record NAMES PROGRAM [ARG...]: see regions.awk. The program's output is in $work/output.
record() {
    "${emulator[@]}" -cpu "$cpu" -d in_asm,exec,nochain -D /dev/fd/3 "${@:2}" 3>&1 >"$work/output" |
        awk -v work="$work" -v names="$1" -v sample="${sample:-0}" -f tools/arm/regions.awk
}

# trace KERNEL BITS: records one of each step, and sets $lanes and $window.
trace() {
    record 'square lookup mul call' "$examples/steps" "$1" "$2"
    read -r lanes window <"$work/output"
}
