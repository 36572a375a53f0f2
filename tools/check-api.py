#!/usr/bin/env python3
"""Checks that all of the released interface is still there: items, their types and auto traits,
and features. tools/released-api.txt lists it, from commit 69d9134 on.

Whatever lands is released, so additions must be listed too. --record appends them.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RELEASED = ROOT / "tools/released-api.txt"
# Unstable traits, what a trait's own line implies, the impl for all kernels, and traits not there.
NOISE = re.compile(
    r"Freeze|UnsafeUnpin|StructuralPartialEq|::(fmt|clone|eq|hash|default)[(<]|ModExp for [A-Z]$"
    r"|^pub fn [A-Z]::|^impl\S* !"
)


def output(*command: str, **variables: str) -> str:
    return subprocess.check_output(command, cwd=ROOT, text=True, env=os.environ | variables)


def normalised(line: str, crate: str) -> str:
    """Without the modules of other crates' types, and the fields of ours, which may move."""
    line = re.sub(rf"\b(?!{crate}::)[a-z_0-9]+::(?:[a-z_0-9]+::)*(?=[A-Z])", "", line)
    return line.replace("(_)", "")


def without_private_modules(lines: list[str], crate: str) -> list[str]:
    public = [line.removeprefix("pub mod ") for line in lines if line.startswith("pub mod ")]

    def shorten(path: re.Match[str]) -> str:
        return path[0] if path[0].removesuffix("::") in public else f"{crate}::"

    return [re.sub(rf"\b{crate}::(?:[a-z_0-9]+::)*(?=[A-Z])", shorten, line) for line in lines]


def interface() -> set[str]:
    metadata = json.loads(output("cargo", "metadata", "--format-version=1", "--no-deps"))
    packages = [package for package in metadata["packages"] if package["publish"] != []]
    libraries = [p for p in packages if any(t["kind"] == ["lib"] for t in p["targets"])]
    # The JSON is unstable, and is built apart so that the flags rebuild nothing else.
    target = Path(metadata["target_directory"]) / "api"
    selected = [f"--package={package['name']}" for package in libraries]
    output(
        *["cargo", "doc", "-q", "--no-deps", "--all-features", f"--target-dir={target}", *selected],
        RUSTC_BOOTSTRAP="1",
        RUSTDOCFLAGS="-Z unstable-options --output-format json",
    )
    found = {f"feature {p['name']}/{feature}" for p in packages for feature in p["features"]}
    for crate in (package["name"].replace("-", "_") for package in libraries):
        listing = output("cargo", "public-api", "-s", f"--rustdoc-json={target}/doc/{crate}.json")
        lines = [normalised(line, crate) for line in listing.splitlines()]
        found |= {line for line in without_private_modules(lines, crate) if not NOISE.search(line)}
    return found


def breaks(released: set[str], current: set[str]) -> list[str]:
    closed = [line.split()[2].split("<")[0] for line in released if line.startswith("pub enum ")]
    variants = [new for new in current - released for name in closed if f"pub {name}::" in new]
    gone = [f"gone or changed: {line}" for line in released - current]
    return sorted(gone + [f"new in an exhaustive enum: {line}" for line in variants])


def main() -> None:
    assert len(breaks({"pub enum a::E", "pub fn a::f()"}, {"pub enum a::E", "pub a::E::New"})) == 2
    released, current = set(RELEASED.read_text().splitlines()), interface()
    if broken := breaks(released, current):
        sys.exit("\n".join(broken))
    if sys.argv[1:] == ["--record"]:
        RELEASED.write_text("".join(f"{line}\n" for line in sorted(current)))
    elif added := sorted(current - released):
        sys.exit("\n".join([*added, "If these are to last for good: tools/check-api.py --record"]))
    print(f"all {len(released)} released items and features are there")


if __name__ == "__main__":
    main()
