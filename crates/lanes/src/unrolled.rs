/// A loop that is always unrolled, so that the arrays that it indexes stay in registers. The index
/// is a constant, so that `if const` can drop a turn before it costs the build any time.
macro_rules! unrolled {
    ($i:ident in [$($value:literal)*] $body:block) => {{
        $(#[allow(clippy::absurd_extreme_comparisons, clippy::reversed_empty_ranges)] {
            #[allow(non_upper_case_globals)]
            const $i: usize = $value;
            $body
        })*
    }};
}
pub(crate) use unrolled;
