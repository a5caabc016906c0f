//! How long one command's calls took.
//!
//! Layout: 1,024 counters (8 KB), allocated at the first call. Each doubling of the duration has
//! 32 of them, so a percentile is right to 3%, and recording is a shift and an increment.
//! It is ours because every command records here, and HdrHistogram would also keep a least, a
//! greatest and a total, and check its range, each time.

const PRECISION_BITS: u32 = 5;
const BUCKET_COUNT: usize = 1024;

#[derive(Clone, Default)]
pub struct Histogram(Option<Box<[u64; BUCKET_COUNT]>>);

impl Histogram {
    #[inline]
    pub fn record(&mut self, nanos: u64) {
        self.0.get_or_insert_with(no_counts)[bucket_of(nanos)] += 1;
    }

    pub fn count(&self) -> u64 {
        self.counts().iter().sum()
    }

    /// `nanos` should be a power of two, where a bucket starts.
    pub fn count_below(&self, nanos: u64) -> u64 {
        let end =
            if nanos > longest_in(BUCKET_COUNT - 1) { BUCKET_COUNT } else { bucket_of(nanos) };
        self.counts().iter().take(end).sum()
    }

    /// The nanoseconds that so many percent of the calls did not exceed.
    pub fn percentile(&self, percent: f64) -> u64 {
        let mut wanted = ((percent / 100.0 * self.count() as f64).round() as u64).max(1);
        let bucket = self.counts().iter().position(|count| {
            wanted = wanted.saturating_sub(*count);
            wanted == 0
        });
        bucket.map_or(0, longest_in)
    }

    fn counts(&self) -> &[u64] {
        self.0.as_deref().map_or(&[], |counts| counts)
    }
}

#[cold]
fn no_counts() -> Box<[u64; BUCKET_COUNT]> {
    Box::new([0; BUCKET_COUNT])
}

/// The last bucket takes everything from 68 seconds up.
#[inline]
fn bucket_of(nanos: u64) -> usize {
    let shift = (nanos | 1 << PRECISION_BITS).ilog2() - PRECISION_BITS;
    (((shift as usize) << PRECISION_BITS) + (nanos >> shift) as usize).min(BUCKET_COUNT - 1)
}

fn longest_in(bucket: usize) -> u64 {
    let shift = (bucket >> PRECISION_BITS).saturating_sub(1);
    let leading_bits = (bucket - (shift << PRECISION_BITS)) as u64;
    ((leading_bits + 1) << shift) - 1
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::SmallRng};

    use super::*;

    #[test]
    fn it_agrees_with_a_sorted_list() {
        let mut rng = SmallRng::seed_from_u64(1);
        let mut durations: Vec<u64> =
            (0..1000).map(|_| rng.random::<u64>() >> rng.random_range(28..64)).collect();
        let mut histogram = Histogram::default();
        durations.iter().for_each(|nanos| histogram.record(*nanos));
        durations.sort();
        for percent in 1..=100 {
            let exact = durations[percent * 10 - 1];
            assert!((exact..=exact + exact / 32).contains(&histogram.percentile(percent as f64)));
        }
        for bound in (0..40).map(|power| 1 << power) {
            let expected = durations.partition_point(|nanos| *nanos < bound);
            assert_eq!(histogram.count_below(bound), expected as u64);
        }
    }
}
