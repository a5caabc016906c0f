//! The value of `latency-tracking-info-percentiles`.

use super::syntax::Syntax;
use crate::text::parse_float;

pub(super) struct Percentiles;

impl Syntax<Vec<f64>> for Percentiles {
    const TAKES_SEVERAL_WORDS: bool = true;

    fn assign(&self, value: &mut Vec<f64>, text: &[u8]) -> Result<(), String> {
        let parse = |word| match parse_float(word) {
            // Redis shows six decimals.
            Some(percent @ 0.0..=100.0) => Ok((percent * 1e6).round() / 1e6),
            Some(_) => {
                Err("latency-tracking-info-percentiles parameters should sit between [0.0,100.0]")
            }
            None => Err("Invalid latency-tracking-info-percentiles parameters"),
        };
        let words = text.split(|byte| *byte == b' ').filter(|_| !text.is_empty());
        *value = words.map(parse).collect::<Result<_, _>>()?;
        Ok(())
    }

    fn show(&self, value: &Vec<f64>) -> Vec<u8> {
        value.iter().map(f64::to_string).collect::<Vec<_>>().join(" ").into()
    }
}
