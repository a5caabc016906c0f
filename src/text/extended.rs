//! The 80-bit floats that INCRBYFLOAT and its relatives compute in.
//!
//! Redis uses C's `long double` and prints 17 decimals, which is why 0.1 + 0.2 gives `0.3` there.
//! We follow the x86-64 build of Redis on every processor.

use std::fmt;

use rustc_apfloat::{Float, Round, Status, ieee::X87DoubleExtended};

use super::float::{is_hex, with_binary_exponent};

/// Redis refuses longer numbers; the largest value prints in under 5,000 digits.
const TEXT_LEN_MAX: usize = 5 * 1024 - 1;
const DECIMALS: u32 = 17;

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct Extended(X87DoubleExtended);

impl Extended {
    pub fn largest() -> Self {
        Self(X87DoubleExtended::largest())
    }

    /// Reads a number or an infinity. NaN, spaces, overflow and underflow to zero are refused.
    pub fn parse(text: &[u8]) -> Option<Self> {
        if let Some(short) = Self::parse_short_decimal(text) {
            return Some(short);
        }
        let double = super::parse_float_loosely(text).filter(|_| text.len() <= TEXT_LEN_MAX)?;
        let text = str::from_utf8(text).ok().filter(|text| text.starts_with(|c| c > ' '))?;
        if text.contains(['i', 'I']) {
            return Some(Self(X87DoubleExtended::INFINITY.copy_sign(Self::from(double as i64).0)));
        }
        let text = if is_hex(text.as_bytes()) { &with_binary_exponent(text) } else { text };
        let read = X87DoubleExtended::from_str_r(text, Round::NearestTiesToEven).ok()?;
        let lost = read.status != Status::OK && (read.value.is_zero() || read.value.is_infinite());
        (!lost).then_some(Self(read.value))
    }

    /// Up to 18 digits and their power of ten are both exact, so one division rounds correctly.
    fn parse_short_decimal(text: &[u8]) -> Option<Self> {
        let unsigned = text.strip_prefix(b"-").unwrap_or(text);
        if unsigned.len() > 18 {
            return None;
        }
        let mut parts = unsigned.splitn(2, |byte| *byte == b'.');
        let (whole, fraction) = (parts.next()?, parts.next().unwrap_or(b"0"));
        let scale = 10u64.pow(fraction.len() as u32);
        let digits = super::parse_unsigned(whole)? * scale + super::parse_unsigned(fraction)?;
        let exact = |value: u64| X87DoubleExtended::from_u128(value.into()).value;
        let size = (exact(digits) / exact(scale)).value;
        Some(Self(if unsigned.len() < text.len() { -size } else { size }))
    }

    pub fn is_infinite(self) -> bool {
        self.0.is_infinite()
    }

    /// The sum, unless it is infinite or NaN.
    pub fn checked_add(self, other: Self) -> Option<Self> {
        Some(Self((self.0 + other.0).value)).filter(|sum| sum.0.is_finite())
    }

    /// The value in thousandths, rounded up and saturating: seconds as milliseconds.
    pub fn thousandths_rounded_up(self) -> i128 {
        (self.0 * Self::from(1000).0).value.to_i128_r(128, Round::TowardPositive, &mut false).value
    }
}

impl From<i64> for Extended {
    fn from(value: i64) -> Self {
        Self(X87DoubleExtended::from_i128(value.into()).value)
    }
}

impl std::ops::Neg for Extended {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

/// Prints a finite value rounded to 17 decimals, without an exponent or trailing zeros.
impl fmt::Display for Extended {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let bits = self.0.to_bits();
        let fraction_bits = 16383 + 63 - (bits >> 64 & 0x7fff) as i32;
        if fraction_bits < 0 {
            // A whole number of 65 bits or more: ask for every digit and no exponent.
            return write!(out, "{:TEXT_LEN_MAX$.TEXT_LEN_MAX$}", self.0);
        }
        let scale = 10u128.pow(DECIMALS);
        let (scaled, shift) = (u128::from(bits as u64) * scale, fraction_bits.min(127));
        let half_to_even =
            if shift == 0 { 0 } else { (1 << (shift - 1)) - 1 + (scaled >> shift & 1) };
        let rounded = (scaled + half_to_even) >> shift;
        let sign = if self.0.is_negative() && rounded != 0 { "-" } else { "" };
        let (mut fraction, mut width) = ((rounded % scale) as u64, DECIMALS as usize);
        write!(out, "{sign}{}", rounded / scale)?;
        if fraction == 0 {
            return Ok(());
        }
        while fraction % 10 == 0 {
            (fraction, width) = (fraction / 10, width - 1);
        }
        write!(out, ".{fraction:0width$}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_print_as_redis_prints_them() {
        for (a, b, sum) in [
            ("0.1", "0.2", "0.3"),
            ("10.5", "-5.0e3", "-4989.5"),
            ("0", "1e-400", "0"),
            ("0x10", "1e19", "10000000000000000016"),
            ("0", "123456789012345678901234", "123456789012345678897152"),
        ] {
            let [a, b] = [a, b].map(|text| Extended::parse(text.as_bytes()).unwrap());
            assert_eq!(a.checked_add(b).unwrap().to_string(), sum);
        }
    }
}
