# Source this from bash, in the repository's root, after `tools/isa/setup.sh aarch64`.
source tools/isa/env.sh
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mapfile -t paths < <(tools/kernels aarch64 | cut -f1)
((${#paths[@]}))
cargo build -q --release --target aarch64-unknown-linux-gnu -p modlane --example steps

# trace KERNEL BITS: sets $lanes and $window, and writes every instruction that one step runs to
# $work/{square,lookup,mul,call}, as address, function, text and code, with tabs.
trace() {
    local program=${CARGO_TARGET_DIR:-target}/aarch64-unknown-linux-gnu/release/examples/steps shape
    shape=$(qemu-aarch64 -L /usr/aarch64-linux-gnu -cpu neoverse-n1 -d in_asm,exec,nochain \
        -D "$work/log" "$program" "$1" "$2")
    read -r lanes window <<<"$shape"
    # QEMU lists a block when it translates it, and names it each time that it runs it.
    awk -v work="$work" '
        BEGIN { split("square lookup mul call", step, " ") }
        /^IN:/ { name = $2; listing = ""; next }
        /^0x/ { text = $0; sub(/^[^ ]+ +[^ ]+ +/, "", text)
                listing = listing $1 "\t" name "\t" text "\t" $2 "\n"; next }
        /^Trace/ {
            if (listing != "") { block[$4] = listing; listing = "" }
            if ($5 ~ /trace_mark/) marks++
            else if (marks % 2) printf "%s", block[$4] > (work "/" step[(marks + 1) / 2])
        }
        END { if (marks != 8) { print "trace: found " marks + 0 " of 8 marks" > "/dev/stderr"; exit 1 } }
    ' "$work/log"
}
