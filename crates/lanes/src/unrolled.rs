/// A loop that is always unrolled, so that the arrays that it indexes stay in registers.
macro_rules! unrolled {
    ($i:ident in [$($value:literal)*] $body:block) => {{
        $({
            let $i: usize = $value;
            $body
        })*
    }};
}
pub(crate) use unrolled;
