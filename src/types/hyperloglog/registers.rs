//! The registers at a byte each: the form in which HyperLogLogs are merged and counted.

use super::{Corrupt, HyperLogLog, RANK_BITS, REGISTER_COUNT, dense, sparse};
use crate::types::vector::vectorised;

#[repr(C, align(64))]
pub struct Registers {
    values: dense::Planes,
    has_dense_source: bool,
    uses_wide_vectors: bool,
}

impl Registers {
    /// All zero.
    #[inline]
    pub fn new(uses_wide_vectors: bool) -> Self {
        Self { values: [[0; _]; _], has_dense_source: false, uses_wide_vectors }
    }

    pub fn values(&self) -> impl ExactSizeIterator<Item = u8> {
        (0..REGISTER_COUNT).map(|index| self.values[index % 4][index / 4])
    }

    pub(super) fn has_dense_source(&self) -> bool {
        self.has_dense_source
    }

    pub fn merge(&mut self, source: &HyperLogLog<impl AsRef<[u8]>>) -> Result<(), Corrupt> {
        let (body, values) = (source.body(), &mut self.values);
        if !source.is_dense() {
            return sparse::merge(body, values);
        }
        self.has_dense_source = true;
        run(
            self.uses_wide_vectors,
            #[inline(always)]
            || dense::merge(body, values),
        );
        Ok(())
    }

    pub(super) fn pack(&self, body: &mut [u8]) {
        run(
            self.uses_wide_vectors,
            #[inline(always)]
            || dense::pack(&self.values, body),
        );
    }

    /// The improved raw estimator of Otmar Ertl (arXiv:1702.01284), as Redis evaluates it.
    pub fn estimate(&self) -> u64 {
        const ALPHA: f64 = 0.5 / std::f64::consts::LN_2;
        let histogram = run(
            self.uses_wide_vectors,
            #[inline(always)]
            || histogram(self.values.as_flattened()),
        );
        let (total, count) = (REGISTER_COUNT as f64, |value: usize| f64::from(histogram[value]));
        let saturated = total * tau(1.0 - count(RANK_BITS + 1) / total);
        let sum = (1..=RANK_BITS).rfold(saturated, |sum, value| (sum + count(value)) / 2.0);
        (ALPHA * total * total / (sum + total * sigma(count(0) / total))).round() as i64 as u64
    }
}

#[inline]
fn run<T>(uses_wide_vectors: bool, work: impl FnOnce() -> T) -> T {
    if uses_wide_vectors { vectorised(work) } else { work() }
}

/// Registers hold only some twenty different values, and a vector pass for each is quicker than
/// one pass that increments counters.
#[inline(always)]
fn histogram(values: &[u8]) -> [u16; 64] {
    const EACH_BYTE: u64 = u64::MAX / 0xff;
    let (mut histogram, mut left) = ([0; 64], values.len() as u64);
    for (value, count) in (0..).zip(&mut histogram) {
        let mut above = 0;
        for word in values.as_chunks().0 {
            // The addition carries into a byte's top bit just if the byte is above `value`.
            let raised = u64::from_le_bytes(*word) + EACH_BYTE * (0x7f - value);
            above += u64::from((raised & (EACH_BYTE * 0x80)).count_ones());
        }
        (*count, left) = ((left - above) as u16, above);
        if left == 0 {
            break;
        }
    }
    histogram
}

/// The correction for registers that are zero: x + Σ 2^(k-1) x^(2^k), for k from 1.
fn sigma(share: f64) -> f64 {
    if share == 1.0 {
        return f64::INFINITY;
    }
    let terms = std::iter::successors(Some((share * share, 1.0)), |(power, weight)| {
        Some((power * power, weight * 2.0))
    });
    converge(share, terms.map(|(power, weight)| power * weight))
}

/// The correction for registers that are full: (1 - x - Σ 2^-k (1 - x^(2^-k))²) / 3, for k from 1.
fn tau(share: f64) -> f64 {
    if share == 0.0 {
        return 0.0;
    }
    let terms = std::iter::successors(Some((share.sqrt(), 0.5)), |(root, weight)| {
        Some((root.sqrt(), weight / 2.0))
    });
    converge(1.0 - share, terms.map(|(root, weight)| -(1.0 - root).powi(2) * weight)) / 3.0
}

/// Adds terms until one makes no difference.
fn converge(mut sum: f64, terms: impl Iterator<Item = f64>) -> f64 {
    for term in terms {
        if sum + term == sum {
            break;
        }
        sum += term;
    }
    sum
}
