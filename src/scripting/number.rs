//! Lua's numbers as text and as integers, with C's results but without its library's cost.

use std::io::Write as _;

use smallvec::SmallVec;

use crate::text::{FloatText, parse_integer};

/// How many digits `tostring` shows.
pub const LUA_PRECISION: usize = 14;

pub type NumberText = SmallVec<[u8; 32]>;

/// Reads a decimal number with nothing around it. `None` leaves the text to `strtod`.
#[inline]
pub fn parse_plain(text: &[u8]) -> Option<f64> {
    if let Some(whole) = parse_integer(text) {
        return Some(whole as f64);
    }
    text.last()?.is_ascii_digit().then(|| str::from_utf8(text).ok()?.parse().ok())?
}

/// Drops the fraction. Whatever does not fit gives the lowest integer, as it does in Redis on x86.
#[inline]
pub fn truncate(value: f64) -> i64 {
    if value < i64::MAX as f64 { value as i64 } else { i64::MIN }
}

/// What C's `%.{precision}g` prints, for a precision from 1 to 14.
pub fn format_general(value: f64, precision: usize) -> NumberText {
    let mut text = NumberText::new();
    if value.is_sign_negative() {
        text.push(b'-');
    }
    let size = value.abs();
    let is_short = |whole: &i64| *whole < 10i64.pow(precision as u32);
    if let Some(whole) = FloatText::as_integer(size).filter(is_short) {
        text.extend_from_slice(itoa::Buffer::new().format(whole).as_bytes());
    } else if size.is_finite() {
        push_rounded(&mut text, size, precision);
    } else {
        text.extend_from_slice(if size.is_nan() { b"nan" } else { b"inf" });
    }
    text
}

fn push_rounded(text: &mut NumberText, size: f64, precision: usize) {
    let mut scientific = [0; 32];
    let _ = write!(&mut scientific[..], "{size:.*e}", precision - 1);
    let mut parts = scientific.split(|byte| matches!(byte, b'e' | 0));
    let mut digits = NumberText::from_slice(parts.next().unwrap_or_default());
    let exponent = parts.next().and_then(parse_integer).unwrap_or(0);
    digits.retain(|byte| *byte != b'.');

    let is_plain = (-4..precision as i64).contains(&exponent);
    if is_plain && exponent < 0 {
        digits.insert_from_slice(0, &b"0000"[..-exponent as usize]);
    }
    let (whole, fraction) =
        digits.split_at(if is_plain { exponent.max(0) as usize + 1 } else { 1 });
    text.extend_from_slice(whole);
    if let Some(last) = fraction.iter().rposition(|digit| *digit != b'0') {
        text.push(b'.');
        text.extend_from_slice(&fraction[..=last]);
    }
    if !is_plain {
        text.extend(format!("e{exponent:+03}").bytes());
    }
}
