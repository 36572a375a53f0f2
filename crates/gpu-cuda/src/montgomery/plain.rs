//! Chunks of products and of powers.

use super::class::Class;
use super::program::{MAX_PUBLIC_BITS, Moduli, Program, Slot};
use crate::driver::Launch;
use crate::host::Chunk;
use crate::layout::{Field, Layout, copies, longest};
use modlane_core::{Modulus, Uint};

#[derive(Clone, Copy)]
pub(super) enum Operation {
    Multiply,
    Raise,
    RaiseVartime,
}

/// Two factors, or a base and an exponent.
pub(super) type Job<'a> = (&'a Modulus, [&'a Uint; 2]);

pub(super) struct Plain {
    layout: Layout,
    launch: [Launch; 1],
    copies: usize,
    moduli: Moduli,
    operands: [Field; 2],
    result: Field,
}

impl Plain {
    pub(super) fn plan(jobs: &[Job<'_>], class: Class, operation: Operation) -> Self {
        let mut layout = Layout::default();
        let copies = copies(jobs, |a, b| a.0.is_clone_of(b.0));
        let moduli = Moduli::new(&mut layout, class, copies, 1);
        let bits = [0, 1].map(|n| longest(jobs, |job| job.1[n].bits()));
        let operands = bits.map(|bits| layout.input(jobs.len(), 1, bits.div_ceil(64)));
        let result = layout.output(jobs.len(), class.bits() / 64);

        let (mut program, exponent) = (Program::new(moduli), jobs[0].1[1]);
        program.enter(operands[0]);
        match operation {
            Operation::Multiply => program.put(Slot::Kept).enter(operands[1]).multiply(Slot::Kept),
            // Jobs share a program, so only an exponent that they all have can shape it.
            Operation::RaiseVartime
                if exponent.trimmed_vartime().bits() <= MAX_PUBLIC_BITS
                    && jobs.iter().all(|job| job.1[1].words() == exponent.words()) =>
            {
                program.raise_vartime(exponent)
            }
            Operation::Raise | Operation::RaiseVartime => program.raise(operands[1], bits[1]),
        };
        let launch = [program.leave().store(result).launch(&mut layout, jobs.len(), 1)];
        Self { layout, launch, copies, moduli, operands, result }
    }
}

impl Chunk<Job<'_>> for Plain {
    type Output = Uint;

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn launches(&self) -> &[Launch] {
        &self.launch
    }

    fn pack(&self, jobs: &[Job<'_>], memory: &mut [u64]) {
        for (i, (modulus, operands)) in jobs.iter().enumerate() {
            if i < self.copies {
                self.moduli.write(memory, i, 0, modulus);
            }
            for (field, operand) in self.operands.iter().zip(operands) {
                field.write(memory, i, 0, operand.words());
            }
        }
    }

    fn unpack(&self, jobs: &[Job<'_>], memory: &[u64]) -> Vec<Uint> {
        jobs.iter().enumerate().map(|(i, job)| self.result.read(memory, i, job.0.bits())).collect()
    }
}
