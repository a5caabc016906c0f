//! Doubles, read as C's `strtod` reads them and printed as Redis prints them.

use std::ops::Deref;

use rustc_apfloat::{Float, Round, ieee::Double};

use super::grisu;

/// Reads a score or an increment. NaN, spaces, overflow and underflow to zero are refused.
#[inline]
pub fn parse_float(text: &[u8]) -> Option<f64> {
    let value = parse_number(text)?;
    let has_nonzero_digit = || {
        let is_exponent =
            |byte: &u8| b"pP".contains(byte) || (b"eE".contains(byte) && !is_hex(text));
        let mut mantissa = text.iter().take_while(|byte| !is_exponent(byte));
        mantissa.any(|byte| matches!(byte, b'1'..=b'9'))
    };
    let is_out_of_range = (value == 0.0 || value.is_infinite()) && has_nonzero_digit();
    (!is_out_of_range).then_some(value)
}

/// Reads the end of a score range, where Redis also takes leading spaces, an empty text as zero,
/// and numbers out of range as zero or infinity.
pub fn parse_float_loosely(text: &[u8]) -> Option<f64> {
    if text.is_empty() { Some(0.0) } else { parse_number(text.trim_ascii_start()) }
}

#[inline]
fn parse_number(text: &[u8]) -> Option<f64> {
    if let Some(whole) = super::parse_integer(text) {
        return Some(whole as f64);
    }
    let value = if is_hex(text) {
        let text = with_binary_exponent(str::from_utf8(text).ok()?);
        f64::from_bits(
            Double::from_str_r(&text, Round::NearestTiesToEven).ok()?.value.to_bits() as u64
        )
    } else {
        str::from_utf8(text).ok()?.parse().ok()?
    };
    (!value.is_nan()).then_some(value)
}

pub(super) fn is_hex(text: &[u8]) -> bool {
    matches!(text, [b'0', b'x' | b'X', ..] | [b'+' | b'-', b'0', b'x' | b'X', ..])
}

/// C lets a hexadecimal float leave out its exponent; the parsing library does not.
pub(super) fn with_binary_exponent(hex: &str) -> String {
    if hex.contains(['p', 'P']) { hex.to_owned() } else { format!("{hex}p0") }
}

/// A double as Redis prints it, held on the stack.
pub struct FloatText {
    bytes: [u8; 32],
    len: usize,
}

impl FloatText {
    pub fn new(value: f64) -> Self {
        Self::print(value, Self::as_integer(value.abs()))
    }

    /// Large whole numbers too get only the digits that they need.
    pub fn shortest(value: f64) -> Self {
        Self::print(value, (value == 0.0).then_some(0))
    }

    #[inline]
    fn print(value: f64, whole_size: Option<i64>) -> Self {
        let mut text = Self { bytes: [0; 32], len: 0 };
        if value.is_sign_negative() && !value.is_nan() {
            text.push(b"-");
        }
        let size = value.abs();
        if let Some(whole) = whole_size {
            text.push(itoa::Buffer::new().format(whole).as_bytes());
        } else if size.is_finite() {
            let (digits, power) = grisu::decimal(size);
            text.push_decimal(itoa::Buffer::new().format(digits).as_bytes(), power, value < 0.0);
        } else {
            text.push(if size.is_nan() { b"nan" } else { b"inf" });
        }
        text
    }

    /// As C's `%.17g` prints it.
    pub fn with_17_digits(value: f64) -> Self {
        if !value.is_finite() || (value.fract() == 0.0 && value.abs() < 1e17) {
            return Self::new(value);
        }
        let scientific = format!("{value:.16e}");
        let (mantissa, exponent) = scientific.split_once('e').expect("it has an exponent");
        let exponent: i32 = exponent.parse().expect("an exponent is an integer");
        let mut text = Self { bytes: [0; 32], len: 0 };
        if (-4..17).contains(&exponent) {
            let plain = format!("{value:.*}", (16 - exponent) as usize);
            text.push(plain.trim_end_matches('0').as_bytes());
        } else {
            text.push(mantissa.trim_end_matches('0').trim_end_matches('.').as_bytes());
            text.push(format!("e{exponent:+03}").as_bytes());
        }
        text
    }

    /// The integer that `value` prints as, if it prints as one digit for digit.
    #[inline]
    pub fn as_integer(value: f64) -> Option<i64> {
        let whole = value as i64;
        ((whole as f64).to_bits() == value.to_bits() && whole.unsigned_abs() <= 1 << 62)
            .then_some(whole)
    }

    /// Writes `digits * 10^power` plainly while that stays short, and with an exponent otherwise.
    fn push_decimal(&mut self, digits: &[u8], power: i32, negative: bool) {
        const ZEROS: &[u8] = b"00000000";
        let whole_digits = digits.len() as i32 + power;
        let exponent = whole_digits - 1;
        if (0..8).contains(&power) {
            self.push(digits);
            self.push(&ZEROS[..power as usize]);
        } else if power < 0 && (power > -7 || exponent.abs() < 4) {
            let (whole, fraction) = digits.split_at(whole_digits.max(0) as usize);
            self.push(if whole.is_empty() { b"0" } else { whole });
            self.push(b".");
            self.push(&ZEROS[..(-whole_digits).max(0) as usize]);
            self.push(fraction);
        } else {
            let fraction = &digits[1..digits.len().min(18 - usize::from(negative))];
            self.push(&digits[..1]);
            self.push(if fraction.is_empty() { b"" } else { b"." });
            self.push(fraction);
            self.push(if exponent < 0 { b"e" } else { b"e+" });
            self.push(itoa::Buffer::new().format(exponent).as_bytes());
        }
    }

    fn push(&mut self, part: &[u8]) {
        self.bytes[self.len..][..part.len()].copy_from_slice(part);
        self.len += part.len();
    }
}

impl Deref for FloatText {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::SmallRng};

    use super::*;

    #[test]
    fn every_double_reads_back_from_its_text() {
        let mut rng = SmallRng::seed_from_u64(1);
        let edges = [f64::MAX, f64::MIN_POSITIVE, 5e-324, f64::INFINITY, -0.0, 0.5, 1e23];
        let random = (0..50_000).map(|_| f64::from_bits(rng.random()));
        for value in random.chain(edges).filter(|value| !value.is_nan()) {
            let read = parse_float(&FloatText::new(value));
            assert_eq!(read.map(f64::to_bits), Some(value.to_bits()), "{value:e}");
        }
    }

    #[test]
    fn range_ends_are_read_more_loosely_than_scores() {
        for (text, loose) in [("", 0.0), (" 1", 1.0), ("1e400", f64::INFINITY), ("1e-400", 0.0)] {
            assert_eq!(parse_float(text.as_bytes()), None);
            assert_eq!(parse_float_loosely(text.as_bytes()), Some(loose));
        }
        assert_eq!(parse_float(b"1.7E12"), Some(1.7e12));
        assert_eq!(parse_float(b"0x10"), Some(16.0));
        assert_eq!(parse_float(b"0e5"), Some(0.0));
    }
}
