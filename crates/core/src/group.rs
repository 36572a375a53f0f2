//! Whole operations on one prepared group of lanes, whatever its residues are.

#[cfg(modlane_hooks)]
use crate::faults::{self, Site};
use crate::ladder::{self, FixedBase, fixed_windows_in};
use crate::sums::{Adder, Sign};
use crate::{ModMul, Modulus, Uint, limbs};
use alloc::{boxed::Box, sync::Arc, vec, vec::Vec};
use core::any::{Any, TypeId};

/// What is done to the operands of a [`Lane`].
#[derive(Clone, Copy, Debug)]
pub enum Operation<'a> {
    /// `first * second`.
    Mul,
    /// `first ^ second`.
    Pow,
    /// The same, for a public exponent.
    PowVartime,
    /// The same, where `first` is this base.
    FixedPow(&'a FixedBase),
    /// `first ^ d`, where `second` is `d − 1` and `d` inverts `e`, on a blinded base.
    ///
    /// With a fresh random `r`: `t = x·r^(e−1)`, then `x^d = (t·r)^(d−1)·t`, since `r^(ed−1) = 1`.
    /// That keeps no state and needs no inversion.
    BlindedPow,
}

/// One job.
#[derive(Clone, Copy, Debug)]
pub struct Lane<'a> {
    /// The modulus.
    pub modulus: &'a Modulus,
    /// A modulus that lives just as long: the first prime of its key, or else itself.
    pub owner: &'a Modulus,
    /// A factor or a base.
    pub first: &'a Uint,
    /// A factor or an exponent.
    pub second: &'a Uint,
    /// A [`Blinding`]'s two fields. One `None` for both would leave a word unset, in which a piece
    /// of the stack could reach the heap.
    pub(crate) blinding: [Option<&'a Uint>; 2],
}

/// What hides a base.
#[derive(Clone, Copy, Debug)]
pub struct Blinding<'a> {
    /// `r`.
    pub factor: &'a Uint,
    /// `e − 1`, which is public.
    pub exponent: &'a Uint,
}

impl<'a> Lane<'a> {
    /// A product or a power.
    pub fn new(modulus: &'a Modulus, first: &'a Uint, second: &'a Uint) -> Self {
        Self { modulus, owner: modulus, first, second, blinding: [None; 2] }
    }

    /// That of a private operation.
    pub fn blinding(&self) -> Blinding<'a> {
        let [factor, exponent] = self.blinding.map(|x| x.expect("private lanes are blinded"));
        Blinding { factor, exponent }
    }
}

/// One number in every lane. It means something only to the kernel and modulus that made it.
#[derive(Clone)]
pub struct Form(Arc<dyn Any + Send + Sync>);

/// A [`ModMul`] without its types. The methods on forms want one modulus in all lanes.
pub trait Group: Send {
    /// A result for each lane. Those beyond `jobs` repeat them.
    fn run(&mut self, operation: Operation<'_>, jobs: &[Lane<'_>]) -> Vec<Uint>;
    /// For each of up to as many lists as lanes, `… · c^5 · b^3 · a`, where it ends in `c, b, a`.
    fn weighted_products(&mut self, lists: &[Vec<&Uint>]) -> Vec<Uint>;
    /// Converts values of any length. Lanes beyond them repeat them.
    fn enter(&mut self, values: &[&Uint]) -> Form;
    /// The least non-negative value in each lane.
    fn leave(&mut self, x: &Form) -> Vec<Uint>;
    /// [`ModMul::adder`] for forms.
    fn adder(&self, modulus: &Modulus) -> Option<FormAdder>;
    /// `x` times all the others.
    fn product(&mut self, x: &Form, others: &[Form]) -> Form;
    /// `x ^ (2 ^ times)`.
    fn squared(&mut self, x: &Form, times: u64) -> Form;
    /// The form that a secret bit names.
    fn select(&mut self, forms: [&Form; 2], bit: u64) -> Form;
    /// Powers of `x`, in a time that reveals the exponents if they are `public`. Lanes beyond the
    /// exponents repeat them.
    fn power(&mut self, x: &Form, exponents: &[&Uint], public: bool) -> Form;
    /// Numbers whose product is that of all the powers. `exponents` runs through the lanes of
    /// `bases`, and lanes past its end do not count.
    fn product_of_powers(&mut self, bases: &[Form], exponents: &[&Uint], public: bool)
    -> Vec<Uint>;
    /// In each lane, the product of the bases raised to that lane's row of exponents. Lanes beyond
    /// the rows repeat them.
    fn fixed_powers(&mut self, bases: &[FixedBase], rows: &[Vec<Uint>]) -> Form;
    /// See [`ModMul::wipe_scratch`].
    fn wipe_scratch(&mut self);
    /// For the tools that trace a kernel: hands `visit` a square, a look-up, a product and the first
    /// two at once by name, as an exponent as long as `value` would have them. Returns that window.
    fn steps(&mut self, value: &Uint, index: u64, visit: &mut Visitor<'_>) -> usize;
}

/// `x ± y`.
pub type FormAdder = Box<dyn Fn(&Form, Sign, &Form) -> Form + Send + Sync>;

fn on_forms<R: Clone + Send + Sync + 'static>(add: Adder<R>) -> FormAdder {
    Box::new(move |x, sign, y| {
        let mut sum = x.typed::<R>().clone();
        add(&mut sum, sign, y.typed());
        Form(Arc::new(sum))
    })
}

/// Takes a step's name, and runs the step.
pub type Visitor<'a> = dyn FnMut(&'static str, &mut dyn FnMut()) + 'a;

/// The [`Group`] of an arithmetic.
pub(crate) struct Typed<M: ModMul> {
    pub(crate) arithmetic: M,
    pub(crate) lanes: usize,
    pub(crate) kernel: TypeId,
    /// The ladder's, from one group of a call to the next.
    pub(crate) table: Vec<M::Residue>,
}

impl Form {
    fn typed<R: Any>(&self) -> &R {
        self.0.downcast_ref().expect("a form goes back to the kernel that made it")
    }
}

impl<M: ModMul + Send> Group for Typed<M> {
    fn run(&mut self, operation: Operation<'_>, jobs: &[Lane<'_>]) -> Vec<Uint> {
        let (m, lanes) = (&mut self.arithmetic, self.lanes);
        let (first, second) = (fill(lanes, jobs, |j| j.first), fill(lanes, jobs, |j| j.second));
        if let Operation::FixedPow(fixed) = operation {
            let power = ladder::fixed_powers(self.kernel, m, lanes, &[(fixed, second)]);
            return m.leave(&power);
        }
        let mut x = m.enter(&first);
        let result = match operation {
            Operation::Mul => {
                let y = m.enter(&second);
                m.mul(&mut x, &y);
                x
            }
            Operation::Pow | Operation::FixedPow(_) => {
                fixed_windows_in(&mut self.table, m, &x, &second)
            }
            Operation::PowVartime => ladder::pow_vartime(m, &x, &second),
            Operation::BlindedPow => {
                let factors = fill(lanes, jobs, |job| job.blinding().factor);
                let exponents = fill(lanes, jobs, |job| job.blinding().exponent);
                let mut r = m.enter(&factors);
                let mut t = ladder::pow_vartime(m, &r, &exponents);
                #[cfg(modlane_hooks)]
                if faults::waits_at(Site::Blinding) {
                    r = m.enter(&each(&faults::strike(Site::Blinding, factors), |r| r));
                }
                m.mul(&mut t, &x);
                m.mul(&mut r, &t);
                let mut power = fixed_windows_in(&mut self.table, m, &r, &second);
                m.mul(&mut power, &t);
                power
            }
        };
        m.leave(&result)
    }

    fn weighted_products(&mut self, lists: &[Vec<&Uint>]) -> Vec<Uint> {
        let (m, one) = (&mut self.arithmetic, Uint::from_words(&[1], 1));
        let enter = |m: &mut M, from_end: usize| {
            let lanes = lists.iter().cycle().take(self.lanes);
            let values = lanes.map(|list| list.iter().nth_back(from_end).map_or(&one, |x| *x));
            m.enter(&values.collect::<Vec<_>>())
        };
        // `running` is the product so far, and `earlier` that of all its earlier values.
        let last = lists.iter().map(Vec::len).fold(1, usize::max) - 1;
        let (mut running, mut earlier) = (enter(m, last), None);
        for from_end in (0..last).rev() {
            match &mut earlier {
                Some(earlier) => m.mul(earlier, &running),
                None => earlier = Some(running.clone()),
            }
            let next = enter(m, from_end);
            m.mul(&mut running, &next);
        }
        if let Some(earlier) = &mut earlier {
            m.square(earlier);
            m.mul(&mut running, earlier);
        }
        let mut products = m.leave(&running);
        products.truncate(lists.len());
        products
    }

    fn enter(&mut self, values: &[&Uint]) -> Form {
        Form(Arc::new(self.arithmetic.enter(&fill(self.lanes, values, |value| value))))
    }

    fn leave(&mut self, x: &Form) -> Vec<Uint> {
        self.arithmetic.leave(x.typed())
    }

    fn adder(&self, modulus: &Modulus) -> Option<FormAdder> {
        Some(on_forms(self.arithmetic.adder(modulus)?))
    }

    fn product(&mut self, x: &Form, others: &[Form]) -> Form {
        let mut product = x.typed::<M::Residue>().clone();
        others.iter().for_each(|y| self.arithmetic.mul(&mut product, y.typed()));
        Form(Arc::new(product))
    }

    fn squared(&mut self, x: &Form, times: u64) -> Form {
        let mut power = x.typed::<M::Residue>().clone();
        (0..times).for_each(|_| self.arithmetic.square(&mut power));
        Form(Arc::new(power))
    }

    fn select(&mut self, forms: [&Form; 2], bit: u64) -> Form {
        let (table, mut indices) =
            (forms.map(|x| x.typed::<M::Residue>().clone()), limbs::zeroed(self.lanes));
        let mut chosen = table[0].clone();
        indices.fill(bit);
        self.arithmetic.lookup(&mut chosen, &table, &indices);
        Form(Arc::new(chosen))
    }

    fn power(&mut self, x: &Form, exponents: &[&Uint], public: bool) -> Form {
        let (m, exponents) = (&mut self.arithmetic, fill(self.lanes, exponents, |e| e));
        Form(Arc::new(match public {
            true => ladder::pow_vartime(m, x.typed(), &exponents),
            false => fixed_windows_in(&mut self.table, m, x.typed(), &exponents),
        }))
    }

    fn product_of_powers(
        &mut self,
        bases: &[Form],
        exponents: &[&Uint],
        public: bool,
    ) -> Vec<Uint> {
        let bases = each(bases, Form::typed);
        ladder::product_of_powers(&mut self.arithmetic, self.lanes, &bases, exponents, public)
    }

    fn fixed_powers(&mut self, bases: &[FixedBase], rows: &[Vec<Uint>]) -> Form {
        let term = |(i, base)| (base, fill(self.lanes, rows, |row| &row[i]));
        let terms: Vec<_> = bases.iter().enumerate().map(term).collect();
        Form(Arc::new(ladder::fixed_powers(self.kernel, &mut self.arithmetic, self.lanes, &terms)))
    }

    fn wipe_scratch(&mut self) {
        self.table = Vec::new();
        self.arithmetic.wipe_scratch();
    }

    fn steps(&mut self, value: &Uint, index: u64, visit: &mut Visitor<'_>) -> usize {
        let (m, indices) = (&mut self.arithmetic, vec![index; self.lanes]);
        let (mut x, window) = (m.enter(&vec![value; self.lanes]), m.window(value.bits()));
        let (mut entry, table) = (x.clone(), vec![x.clone(); 1 << window]);
        visit("square", &mut || m.square(&mut x));
        visit("lookup", &mut || m.lookup(&mut entry, &table, &indices));
        visit("product", &mut || m.mul(&mut x, &entry));
        visit("both", &mut || m.square_and_lookup((&mut x, 1), &mut entry, &table, &indices));
        window
    }
}

/// An operand for each of `lanes` lanes.
fn fill<'a, J>(lanes: usize, jobs: &'a [J], operand: impl Fn(&'a J) -> &'a Uint) -> Vec<&'a Uint> {
    let mut operands = Vec::with_capacity(lanes);
    operands.extend(jobs.iter().cycle().take(lanes).map(operand));
    operands
}

/// One field of each job.
pub(crate) fn each<'a, J, T>(jobs: &'a [J], field: impl Fn(&'a J) -> T) -> Vec<T> {
    jobs.iter().map(field).collect()
}
