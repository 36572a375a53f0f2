//! Copies the kernels' source for this program, without the attributes that force inlining: with them
//! the build would take minutes. The feature `planted` makes every radix one bit too wide.

use std::path::Path;
use std::{env, fs, io};

const MODULES: &str = "across arithmetic blocks buffer columns convert declare ifma kernels own_product scan shape sums unrolled";

/// A file, its text, and what takes that text's place.
const PLANTED: [[&str; 3]; 4] = [
    [
        "shape.rs",
        "if before.factor_bits() >= bits { before } else { shapes[own] }",
        "let s = if before.factor_bits() >= bits { before } else { shapes[own] }; Self { radix: s.radix + 1, ..s }",
    ],
    ["ifma/moduli.rs", "RADIX: usize = 52", "RADIX: usize = 53"],
    ["ifma/winograd/sums.rs", "RADIX: usize = 51", "RADIX: usize = 52"],
    ["ifma/winograd/mod.rs", "limbs(1025) == 21 && limbs(1537) == 31 && limbs(2049) == 41", "true"],
];

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if from.is_file() {
        return fs::write(to, fs::read_to_string(from)?.replace("#[inline(always)]", ""));
    }
    fs::create_dir_all(to)?;
    fs::read_dir(from)?.try_for_each(|entry| {
        let name = entry?.file_name();
        copy(&from.join(&name), &to.join(&name))
    })
}

fn main() -> io::Result<()> {
    let (source, out) = ("../../crates/lanes/src", env::var("OUT_DIR").expect("cargo sets it"));
    println!("cargo::rerun-if-changed={source}");
    let out = Path::new(&out);
    copy(source.as_ref(), out)?;
    for [file, right, wrong] in PLANTED.iter().filter(|_| cfg!(feature = "planted")) {
        let text = fs::read_to_string(out.join(file))?;
        assert!(text.contains(right), "{file} no longer has `{right}`");
        fs::write(out.join(file), text.replace(right, wrong))?;
    }
    let declaration = |name: &str, file: &str| {
        let choices = [format!("{file}.rs"), format!("{file}/mod.rs")].map(|file| out.join(file));
        let path = choices.iter().find(|path| path.exists()).expect("the module is there");
        format!("#[allow(unused, clippy::all)] #[path = {path:?}] mod {name};\n")
    };
    let modules = MODULES.split(' ').map(|name| (name, name));
    let modules =
        modules.chain([("across_shape", "across/shape"), ("operations", "isa/operations")]);
    fs::write(
        out.join("modules.rs"),
        modules.map(|(name, file)| declaration(name, file)).collect::<String>(),
    )
}
