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

/// Evaluates `$body` with `$value`, which is one of those listed, as the constant `$N`.
#[cfg(target_arch = "x86_64")]
macro_rules! as_constant {
    ($value:expr, $N:ident in [$($listed:literal)*] => $body:expr) => {
        match $value {
            $($listed => {
                const $N: usize = $listed;
                $body
            })*
            _ => unreachable!("a value from the list"),
        }
    };
}
#[cfg(target_arch = "x86_64")]
pub(crate) use as_constant;
