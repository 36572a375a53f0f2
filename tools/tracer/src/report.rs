//! What was found, and where.

use crate::effect::Effect;
use iced_x86::Mnemonic;
use std::collections::BTreeMap;

const INTEL: &str = include_str!("../intel.txt");

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Leak {
    Branch,
    Address,
    /// Of an operand in memory.
    Mask,
    Division,
    /// Outside the entry guard.
    Unguarded,
    /// Not on Intel's list, with `TRACER_VENDOR_TIMING` set.
    Unlisted,
}

pub struct Reports {
    /// By offsets in the program.
    found: BTreeMap<(Leak, u64, Mnemonic), u64>,
    /// For each mnemonic, whether it may touch a secret and whether it has.
    mnemonics: Vec<(bool, bool)>,
    program: u64,
    /// It stands for what happens in a library.
    last_call: u64,
}

fn name(mnemonic: Mnemonic) -> String {
    format!("{mnemonic:?}").to_lowercase()
}

impl Reports {
    pub fn new() -> Self {
        let listed: Vec<_> = INTEL
            .lines()
            .filter(|line| !line.starts_with('#'))
            .flat_map(str::split_whitespace)
            .collect();
        let any = std::env::var_os("TRACER_VENDOR_TIMING").is_none();
        let mnemonics =
            Mnemonic::values().map(|m| (any || listed.contains(&&*name(m)), false)).collect();
        // SAFETY: it only reads. The program's headers are in its first page.
        let program = unsafe { libc::getauxval(libc::AT_PHDR) } & !0xfff;
        Self { found: BTreeMap::new(), mnemonics, program, last_call: 0 }
    }

    fn offset(&self, ip: u64) -> Option<u64> {
        ip.checked_sub(self.program).filter(|&offset| offset < 1 << 30)
    }

    pub fn called_from(&mut self, ip: u64) {
        self.last_call = self.offset(ip).unwrap_or(self.last_call);
    }

    pub fn add(&mut self, leak: Leak, effect: &Effect) {
        let place = self.offset(effect.ip).unwrap_or(self.last_call);
        *self.found.entry((leak, place, effect.mnemonic)).or_default() += 1;
    }

    /// An instruction has touched a secret.
    pub fn note(&mut self, effect: &Effect) {
        let (allowed, seen) = &mut self.mnemonics[effect.mnemonic as usize];
        *seen = true;
        if !*allowed {
            self.add(Leak::Unlisted, effect);
        }
    }

    pub fn count(&self) -> u64 {
        self.found.values().sum()
    }

    /// Returns whether there were any.
    pub fn print(&self) -> bool {
        let seen = Mnemonic::values().filter(|&m| self.mnemonics[m as usize].1).map(name);
        println!("on secrets: {}", seen.collect::<Vec<_>>().join(" "));
        for ((leak, place, mnemonic), count) in &self.found {
            println!("report {leak:?} {} {place:#x} {count} times", name(*mnemonic));
        }
        !self.found.is_empty()
    }
}
