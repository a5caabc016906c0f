//! `bit`: operations on 32-bit integers, with the interface of LuaBitOp.

use super::Functions;
use crate::scripting::{
    lua::{Outcome, Raise, Slot, Stack, native},
    run::Run,
};

pub const FUNCTIONS: Functions = &[
    ("tobit", native(|stack, _| stack.return_number(bits(stack, 1)?))),
    ("bnot", native(|stack, _| stack.return_number(!bits(stack, 1)?))),
    ("bswap", native(|stack, _| stack.return_number(bits(stack, 1)?.swap_bytes()))),
    ("band", native(|stack, _| fold(stack, |a, b| a & b))),
    ("bor", native(|stack, _| fold(stack, |a, b| a | b))),
    ("bxor", native(|stack, _| fold(stack, |a, b| a ^ b))),
    ("lshift", native(|stack, _| shift(stack, |value, count| value << count))),
    ("rshift", native(|stack, _| shift(stack, |value, count| (value as u32 >> count) as i32))),
    ("arshift", native(|stack, _| shift(stack, |value, count| value >> count))),
    ("rol", native(|stack, _| shift(stack, i32::rotate_left))),
    ("ror", native(|stack, _| shift(stack, i32::rotate_right))),
    ("tohex", native(to_hex)),
];

/// An argument, rounded to even and taken modulo 2^32.
fn bits(stack: &Stack, position: Slot) -> Result<i32, Raise> {
    /// Adding it leaves the integer part in the lowest bits of the double.
    const SHIFTER: f64 = (3u64 << 51) as f64;
    stack.number(position).map(|value| (value + SHIFTER).to_bits() as i32)
}

fn fold(stack: &mut Stack, combine: impl Fn(i32, i32) -> i32) -> Outcome {
    let mut value = bits(stack, 1)?;
    for position in (2..=stack.argument_count()).rev() {
        value = combine(value, bits(stack, position)?);
    }
    stack.return_number(value)
}

fn shift(stack: &mut Stack, shift: impl Fn(i32, u32) -> i32) -> Outcome {
    stack.return_number(shift(bits(stack, 1)?, bits(stack, 2)? as u32 % 32))
}

/// A negative width asks for capitals.
fn to_hex(stack: &mut Stack, _: &mut Run) -> Outcome {
    let value = bits(stack, 1)?;
    let width = if stack.argument_count() < 2 { 8 } else { bits(stack, 2)? };
    let digits = if width < 0 { format!("{value:08X}") } else { format!("{value:08x}") };
    stack.return_string(&digits[8 - width.unsigned_abs().min(8) as usize..])
}
