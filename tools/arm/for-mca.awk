# Rewrites what llvm-mca cannot model.
BEGIN { FS = "\t" }
$2 ~ /^\./ { next }
# The trace has followed calls already, and llvm-mca would charge each 100 cycles.
$2 == "ret" { print "\tbr x30"; next }
$2 == "blr" { print "\tbr " $3; next }
$2 ~ /^blx?$/ { print ($3 ~ /^#/ ? "\tb #0" : "\tbx " $3); next }
# The Cortex-A9's model has no lists of registers, so each register gets a load or store of its own.
$2 ~ /^v?(ldm|stm|push|pop)/ {
    operation = ($2 ~ /^v/ ? "v" : "") ($2 ~ /ldm|pop/ ? "ldr" : "str")
    base = $2 ~ /push|pop/ ? "sp" : $3
    sub(/[!,].*/, "", base)
    gsub(/.*\{|\}.*/, "", $3)
    listed = split($3, register, ", ")
    for (i = 1; i <= listed; i++) print "\t" operation " " register[i] ", [" base "]"
    next
}
{ print }
