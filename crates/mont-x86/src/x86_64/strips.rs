//! The multiplying kernels. Each makes a strip of a product: `W` words of one factor, at most
//! eight, times any number of words of the other.
//!
//! A window of `W` words of the sum stays in r8 and up. A row adds `W` word products and one word
//! from memory to it, stores the lowest word and slides up by one. With B = 2^64, a row's sum is
//! at most (B^W − 1) + (B^W − 1)(B − 1) + (B − 1) = B^(W+1) − 1, so no carry leaves a row.
//!
//! | Register | Holds |
//! |---|---|
//! | rsi | the `W` words |
//! | rcx, rdx | the place in the other factor, and the row's word of it |
//! | rdi | the place in the sum |
//! | rax, rbx | in turn, the last product's high word; first in rbx, the word that leaves |
//! | rbp | zero |
//!
//! Branches and addresses depend on lengths alone. `specification.rs` has each kernel in Rust.

use super::token::Adx;
use core::arch::asm;

/// The widest strip: the window and the seven registers above are all that there are.
pub const WIDEST: usize = 8;

/// Product `$j` of a row, from 1 up. Its low word replaces the word `$below`, which has just moved
/// down, so the window slides without copies. The window's `$word` joins it on CF's chain, and the
/// `$earlier` product's high word on OF's. The last high word is the window's new top.
macro_rules! product {
    ($width:literal, $j:literal, $below:literal, $word:literal, $earlier:literal, $high:literal) => {
        concat!(
            concat!(".if ", $j, " + 1 < ", $width, "\n"),
            concat!("mulx ", $high, ", ", $below, ", [rsi + 8*", $j, "]\n"),
            concat!("adox ", $below, ", ", $earlier, "\n"),
            concat!("adcx ", $below, ", ", $word, "\n"),
            concat!(".elseif ", $j, " + 1 == ", $width, "\n"),
            concat!("adcx ", $earlier, ", ", $word, "\n"),
            concat!("mulx ", $word, ", ", $below, ", [rsi + 8*", $j, "]\n"),
            concat!("adox ", $below, ", ", $earlier, "\n"),
            ".endif\n",
        )
    };
}

/// `$line` for each of the window's first `$width` words, as `r\w` at the offset `8*(\w-8)`.
macro_rules! window {
    ($width:literal, $($line:literal),+) => {
        concat!(
            ".irp w, 8,9,10,11,12,13,14,15\n",
            concat!(".if \\w-8 < ", $width, "\n"),
            $($line, "\n",)+
            ".endif\n.endr\n",
        )
    };
}

/// Products 1 and up of a row, and both carries into the window's new top word. Product 0 left its
/// high word in rax. `$early` may spoil rbx.
macro_rules! rest_of_row {
    ($width:literal $(, $early:literal)?) => {
        concat!(
            concat!(".if ", $width, " == 1\nmov r8, rax\n.endif\n"),
            product!($width, 1, "r8", "r9", "rax", "rbx"),
            product!($width, 2, "r9", "r10", "rbx", "rax"),
            product!($width, 3, "r10", "r11", "rax", "rbx"),
            product!($width, 4, "r11", "r12", "rbx", "rax"),
            $($early,)?
            product!($width, 5, "r12", "r13", "rax", "rbx"),
            product!($width, 6, "r13", "r14", "rbx", "rax"),
            product!($width, 7, "r14", "r15", "rax", "rbx"),
            ".irp w, 8,9,10,11,12,13,14,15\n",
            concat!(".if \\w-7 == ", $width, "\n"),
            "adox r\\w, rbp\n",
            "adcx r\\w, rbp\n",
            ".endif\n.endr\n",
        )
    };
}

/// The row for word `$i` after `$factor`, which completes word `$i` after rdi.
macro_rules! row {
    ($width:literal, $factor:literal, $i:literal) => {
        concat!(
            concat!("mov rdx, [", $factor, " + 8*", $i, "]\n"),
            // Clearing the flags also frees this row from the last one's carry chains.
            "xor ebp, ebp\n",
            "mulx rax, rbx, [rsi]\n",
            concat!("adox rbx, [rdi + 8*", $i, "]\n"),
            "adcx rbx, r8\n",
            concat!("mov [rdi + 8*", $i, "], rbx\n"),
            rest_of_row!($width),
        )
    };
}

/// A row for each word from rcx up to the address at the top of the stack, and rdi moves past
/// them. A taken branch costs a cycle, so rows go four to a turn after the odd ones. Eight
/// overflow Intel's cache of decoded instructions while the core runs a second thread.
macro_rules! rows {
    () => {
        concat!(
            "2:\n",
            "mov rax, [rsp]\n",
            "sub rax, rcx\n",
            "jz 5f\n",
            "test al, 24\n",
            "jnz 4f\n",
            "3:\n",
            ".irp i, 0,1,2,3\n",
            row!("{W}", "rcx", "\\i"),
            ".endr\n",
            "add rcx, 32\n",
            "add rdi, 32\n",
            "cmp rcx, [rsp]\n",
            "jne 3b\n",
            "jmp 5f\n",
            "4:\n",
            row!("{W}", "rcx", "0"),
            "add rcx, 8\n",
            "add rdi, 8\n",
            "jmp 2b\n",
            "5:\n",
        )
    };
}

/// Runs a kernel whose rows end at the address in rax. rbx and rbp cannot be operands, so they
/// are saved here.
macro_rules! kernel {
    ($($line:expr),+; $($operands:tt)+) => {
        asm!(
            "push rbx", "push rbp", "push rax",
            $($line,)+
            "pop rax", "pop rbp", "pop rbx",
            $($operands)+
            lateout("r8") _, lateout("r9") _, lateout("r10") _, lateout("r11") _,
            lateout("r12") _, lateout("r13") _, lateout("r14") _, lateout("r15") _,
        )
    };
}

/// `sum = low + a·b`, where `low` is the first `b.len()` words of `sum`, which has `W` more.
#[inline(always)]
pub fn mul<const W: usize>(_: Adx, sum: &mut [u64], a: &[u64; W], b: &[u64]) {
    assert!(const { W >= 1 && W <= WIDEST } && sum.len() == b.len() + W);
    // SAFETY: the token proves the instructions. The rows read `a` and `b` and update as many
    // words of `sum` as `b` has, and the window fills the last `W`.
    unsafe {
        kernel!(
            window!("{W}", "xor r\\w, r\\w"),
            rows!(),
            window!("{W}", "mov [rdi + 8*(\\w-8)], r\\w");
            W = const W,
            inout("rsi") a.as_ptr() => _,
            inout("rcx") b.as_ptr() => _,
            inout("rax") b.as_ptr_range().end => _,
            inout("rdi") sum.as_mut_ptr() => _,
            out("rdx") _,
        );
    }
}

/// `sum = low + Σ a[i]·a[j]·B^(i+j)` over `i < W` and `i < j`, where `low` is the first `a.len()`
/// words of `sum`, which has `W` more.
#[inline(always)]
pub fn cross<const W: usize>(_: Adx, sum: &mut [u64], a: &[u64]) {
    assert!(const { W >= 1 && W <= WIDEST } && a.len() >= W && sum.len() == a.len() + W);
    // SAFETY: the token proves the instructions. The triangle stays within the first `W` words of
    // `a` and `sum`, the rows go on to `a.len()` in both, and the window fills the last `W`.
    unsafe {
        kernel!(
            window!("{W}", "xor r\\w, r\\w"),
            // The triangle: row j is j words wide.
            ".irp j, 1,2,3,4,5,6,7",
            ".if \\j < {W}",
            row!("\\j", "rsi", "\\j"),
            ".endif",
            ".endr",
            "lea rcx, [rsi + 8*{W}]",
            "add rdi, 8*{W}",
            rows!(),
            window!("{W}", "mov [rdi + 8*(\\w-8)], r\\w");
            W = const W,
            inout("rsi") a.as_ptr() => _,
            inout("rax") a.as_ptr_range().end => _,
            inout("rdi") sum.as_mut_ptr() => _,
            out("rcx") _,
            out("rdx") _,
        );
    }
}

/// `W` steps of Montgomery reduction: adds the multiple `q·m` that clears the first `W` words of
/// `sum`, and leaves `q` in their place. `sum` has `W` more words than `m`.
///
/// `carry` joins at word `m.len()`, and the carry out of `sum` is returned, both as 0 or all ones.
#[inline(always)]
pub fn reduce<const W: usize>(
    _: Adx,
    sum: &mut [u64],
    m: &[u64],
    negated_inverse: u64,
    mut carry: u64,
) -> u64 {
    assert!(const { W >= 1 && W <= WIDEST } && m.len() >= W && sum.len() == m.len() + W);
    // SAFETY: the token proves the instructions. The quotient's rows stay within the first `W`
    // words of `m` and `sum`, the others go on to `m.len()` in both, and the window is added to
    // the last `W`. The stack is left as it was found.
    unsafe {
        kernel!(
            "push rdx",
            "push rcx",
            window!("{W}", "mov r\\w, [rdi + 8*(\\w-8)]"),
            "imul rcx, r8",
            ".irp i, 0,1,2,3,4,5,6,7",
            ".if \\i < {W}",
            "mov rdx, rcx",
            "xor ebp, ebp",
            "mov [rdi + 8*\\i], rdx",
            "mulx rax, rbx, [rsi]",
            "adcx rbx, r8",
            // The next quotient word is made in mid-row, so that it does not queue behind the
            // row's last products. IMUL would spoil the flags.
            rest_of_row!(
                "{W}",
                ".if \\i + 1 < {W}
                 mov rdx, r8
                 mulx rbx, rcx, [rsp]
                 mov rdx, [rdi + 8*\\i]
                 .endif\n"
            ),
            ".endif",
            ".endr",
            // The quotient now takes the place of the `W` words, and the rest of `m` gives rows.
            "lea rcx, [rsi + 8*{W}]",
            "mov rsi, rdi",
            "add rdi, 8*{W}",
            "mov rax, [rsp + 16]",
            "mov [rsp], rax",
            rows!(),
            "pop rax",
            "pop rdx",
            "neg rdx",
            window!("{W}", "adc r\\w, [rdi + 8*(\\w-8)]", "mov [rdi + 8*(\\w-8)], r\\w"),
            "sbb rdx, rdx";
            W = const W,
            inout("rsi") m.as_ptr() => _,
            inout("rax") m.as_ptr_range().end => _,
            inout("rdi") sum.as_mut_ptr() => _,
            inout("rcx") negated_inverse => _,
            inout("rdx") carry,
        );
    }
    carry
}
