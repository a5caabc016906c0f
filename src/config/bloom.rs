//! What a Bloom filter may be asked to be, by a setting or by a command.

use std::ops::RangeInclusive;

use super::syntax::Syntax;
use crate::text::parse_float;

pub const BLOOM_CAPACITIES: RangeInclusive<i64> = 1..=1 << 30;
pub const BLOOM_EXPANSIONS: RangeInclusive<i64> = 0..=1 << 15;

pub fn parse_error_rate(text: &[u8]) -> Option<f64> {
    parse_float(text).filter(|rate| *rate > 0.0 && *rate < 1.0)
}

pub(super) struct ErrorRate;

impl Syntax<f64> for ErrorRate {
    fn assign(&self, value: &mut f64, text: &[u8]) -> Result<(), String> {
        *value = parse_error_rate(text).ok_or("argument must be a number above 0 and below 1")?;
        Ok(())
    }

    fn show(&self, value: &f64) -> Vec<u8> {
        value.to_string().into()
    }
}
