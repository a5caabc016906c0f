//! The digits that Redis prints for a double.
//!
//! Redis uses Grisu2 (Loitsch, "Printing floating-point numbers quickly and accurately with
//! integers", 2010). Its digits always read back as the same double, but for about one double in
//! 3,000 they are not the shortest such digits, so the shortest-digit libraries cannot stand in.
//!
//! The double and the midpoints to its two neighbours are scaled by a power of ten into fixed
//! point. Digits of the upper midpoint are then taken until the rest fits inside the interval.

/// The number `mantissa * 2^exponent`.
#[derive(Clone, Copy)]
struct Binary {
    mantissa: u64,
    exponent: i32,
}

const FIRST_POWER: i32 = -348;
const POWER_STEP: i32 = 8;
/// After scaling, at most this many of the 64 bits are fraction, so a multiplication by ten fits.
const FRACTION_BITS_MAX: i32 = 60;

/// 10^-348, 10^-340 and so on to 10^340, each rounded to 64 bits.
const POWERS: [Binary; 87] = {
    let mut powers = [Binary { mantissa: 0, exponent: 0 }; 87];
    let mut index = 0;
    while index < powers.len() {
        powers[index] = power_of_ten(FIRST_POWER + index as i32 * POWER_STEP);
        index += 1;
    }
    powers
};

/// Works in 124 bits, which leaves room to multiply by ten and makes the last rounding exact.
const fn power_of_ten(mut power: i32) -> Binary {
    let (mut wide, mut exponent) = (1u128 << 123, -123);
    while power != 0 {
        if power > 0 {
            wide *= 10;
        } else {
            wide = wide * 16 / 10;
            exponent -= 4;
        }
        let excess = 4 - wide.leading_zeros();
        wide >>= excess;
        exponent += excess as i32;
        power -= power.signum();
    }
    Binary { mantissa: ((wide + (1 << 59)) >> 60) as u64, exponent: exponent + 60 }
}

/// Returns `(digits, power)` such that `digits * 10^power` reads back as `value`, which must be
/// positive and finite.
pub fn decimal(value: f64) -> (u64, i32) {
    let (stored, biased) = (value.to_bits() & ((1 << 52) - 1), (value.to_bits() >> 52) as i32);
    let mantissa = if biased == 0 { stored } else { stored | 1 << 52 };
    // Below a power of two the neighbour is half as far away.
    let gap_below = if mantissa == 1 << 52 { 1 } else { 2 };
    let shift = (4 * mantissa + 2).leading_zeros();
    let exponent = biased.max(1) - 1075 - 2 - shift as i32;

    let index = POWERS.partition_point(|power| exponent + power.exponent + 64 < -FRACTION_BITS_MAX);
    let scale = |quarters: u64| {
        let product = u128::from(quarters << shift) * u128::from(POWERS[index].mantissa);
        ((product + (1 << 63)) >> 64) as u64
    };
    // Stepping inward by one covers the rounding error of the scaling.
    let (low, high) = (scale(4 * mantissa - gap_below) + 1, scale(4 * mantissa + 2) - 1);
    let fraction_bits = -(exponent + POWERS[index].exponent + 64) as u32;
    let (digits, power) =
        digits_within(high, high - low, high - scale(4 * mantissa), fraction_bits);
    (digits, power - (FIRST_POWER + index as i32 * POWER_STEP))
}

/// The fewest digits that lie at most `width` below `high`, moved toward `high - target`.
fn digits_within(high: u64, mut width: u64, mut target: u64, fraction_bits: u32) -> (u64, i32) {
    let one = 1 << fraction_bits;
    let (mut digits, mut rest) = (high >> fraction_bits, high & (one - 1));
    let (mut power, mut unit) = (0, one);
    // Drop whole digits while what is dropped fits the interval.
    while digits >= 10 && rest + digits % 10 * unit <= width {
        rest += digits % 10 * unit;
        digits /= 10;
        unit *= 10;
        power += 1;
    }
    // Or take decimals until what is left does.
    while rest > width || (power < 0 && rest == width) {
        rest *= 10;
        digits = digits * 10 + (rest >> fraction_bits);
        rest &= one - 1;
        width *= 10;
        target *= 10;
        power -= 1;
    }
    // Lower the last digit while that comes closer to the double.
    while width - rest >= unit && (rest + unit).abs_diff(target) < rest.abs_diff(target) {
        digits -= 1;
        rest += unit;
    }
    (digits, power)
}
