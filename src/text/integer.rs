//! Integers in the one spelling that Redis accepts.

/// Reads an integer that prints back as the same text: no `+`, spaces, leading zeros or `-0`.
#[inline]
pub fn parse_integer(text: &[u8]) -> Option<i64> {
    match text {
        [b'0'] => Some(0),
        [b'1'..=b'9', ..] => i64::try_from(parse_unsigned(text)?).ok(),
        [b'-', b'1'..=b'9', ..] => 0i64.checked_sub_unsigned(parse_unsigned(&text[1..])?),
        _ => None,
    }
}

/// Reads one or more decimal digits.
#[inline]
pub fn parse_unsigned(digits: &[u8]) -> Option<u64> {
    if digits.is_empty() {
        return None;
    }
    digits.iter().try_fold(0u64, |value, byte| {
        let digit = char::from(*byte).to_digit(10)?;
        value.checked_mul(10)?.checked_add(digit.into())
    })
}

/// The digits of a number below 10^8, the first in the lowest byte, and how many there are.
#[inline]
pub fn eight_digits(number: u32) -> (u64, usize) {
    // Each step halves all lanes at once, and divides by multiplying with a reciprocal.
    let fours = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x0000_007f_0000_007f;
    let twos = hundreds | (fours - 100 * hundreds) << 16;
    let tens = (twos * 103) >> 10 & 0x000f_000f_000f_000f;
    let ones = tens | (twos - 10 * tens) << 8;
    let zero_count = (ones.trailing_zeros() as usize / 8).min(7);
    ((ones | u64::from_le_bytes([b'0'; 8])) >> (8 * zero_count), 8 - zero_count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_canonical_spelling_is_an_integer() {
        for value in [0, 7, -7, i64::MAX, i64::MIN] {
            assert_eq!(parse_integer(value.to_string().as_bytes()), Some(value));
        }
        for text in ["", "-", "-0", "+1", "01", " 1", "1 ", "1.0", "9223372036854775808"] {
            assert_eq!(parse_integer(text.as_bytes()), None, "{text:?}");
        }
    }
}
