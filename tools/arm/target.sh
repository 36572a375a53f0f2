# Usage: source tools/arm/target.sh aarch64|armv7
# Installs the cross tools for one of Arm's architectures, and names what differs between them.
arch=$1
case $arch in
aarch64) target=aarch64-unknown-linux-gnu rows=aarch64 cpu=neoverse-n1 models=(neoverse-n1 neoverse-v2 apple-m1) ;;
armv7) target=armv7-unknown-linux-gnueabihf rows=arm cpu=cortex-a9 models=(cortex-a9 cortex-a57) ;;
*) echo "unknown architecture $arch" >&2 && exit 2 ;;
esac
tools/isa/setup.sh "$arch"
source tools/isa/env.sh
_runner=CARGO_TARGET_$(tr a-z- A-Z_ <<<"$target")_RUNNER
read -ra emulator <<<"${!_runner}"
