//! LZF, the compression of strings.
//!
//! ```text
//! | 000 len-1 | bytes |                         1 to 32 bytes as they are
//! | len-2 distance-1 (3 + 13 bits) |            a copy of 3 to 8 earlier bytes
//! | 111 distance high | len-9 | distance low |  a copy of 9 to 264
//! ```
//!
//! The compressor is ours because libraries clear a table of 256 KB or more on every call, which
//! takes longer than saving twenty keys. Compressed strings laid end to end are one such string.

use super::error::{Fault, Result};

const LITERAL_LEN_MAX: usize = 32;
const COPY_LEN_MAX: usize = 264;
const DISTANCE_MAX: usize = 1 << 13;
const TABLE_LEN_MAX: usize = 4096;

/// Remembers where each run of four bytes was last seen. A candidate is always compared before it
/// is used, so what earlier strings left here does no harm.
#[derive(Default)]
pub struct Compressor {
    /// No larger than the input so far needs, since DUMP starts afresh for each key.
    positions: Vec<u16>,
    /// Positions go on from string to string. Those of earlier strings then lie too far back
    /// nearly always, rather than half the time, which the processor could not predict.
    origin: u16,
}

impl Compressor {
    pub fn compress(&mut self, input: &[u8], out: &mut Vec<u8>) {
        let word_at = |at: usize| input.get(at..)?.first_chunk().copied().map(u32::from_le_bytes);
        let len_wanted = (4 * input.len()).clamp(2, TABLE_LEN_MAX).next_power_of_two();
        self.positions.resize(len_wanted.max(self.positions.len()), 0);
        let shift = 32 - self.positions.len().ilog2();
        let (mut written, mut at) = (0, 0);
        while let Some(word) = word_at(at) {
            let slot = &mut self.positions[(word.wrapping_mul(0x9e37_79b1) >> shift) as usize];
            let position = self.origin.wrapping_add(at as u16);
            let distance = usize::from(position.wrapping_sub(std::mem::replace(slot, position)));
            if !(1..=DISTANCE_MAX.min(at)).contains(&distance)
                || word_at(at - distance) != Some(word)
            {
                // Strides lengthen while nothing repeats, so that noise is passed over quickly.
                at += 1 + ((at - written) / 16).min(2) + (at - written) / 64;
                continue;
            }
            let ahead = &input[at..input.len().min(at + COPY_LEN_MAX)];
            let len = common_len(ahead, &input[at - distance..]);
            write_literals(&input[written..at], out);
            write_copy(distance, len, out);
            at += len;
            written = at;
        }
        write_literals(&input[written..], out);
        self.origin = self.origin.wrapping_add(input.len() as u16);
    }
}

#[inline]
fn common_len(first: &[u8], second: &[u8]) -> usize {
    let words = first.as_chunks::<8>().0.iter().zip(second.as_chunks::<8>().0);
    let len = 8 * words.take_while(|(a, b)| a == b).count();
    len + first[len..].iter().zip(&second[len..]).take_while(|(a, b)| a == b).count()
}

#[inline]
fn write_literals(bytes: &[u8], out: &mut Vec<u8>) {
    for run in bytes.chunks(LITERAL_LEN_MAX) {
        out.push(run.len() as u8 - 1);
        out.extend_from_slice(run);
    }
}

#[inline]
fn write_copy(distance: usize, len: usize, out: &mut Vec<u8>) {
    let [high, low] = (distance as u16 - 1).to_be_bytes();
    match len - 2 {
        short @ ..7 => out.extend_from_slice(&[(short as u8) << 5 | high, low]),
        long => out.extend_from_slice(&[7 << 5 | high, (long - 7) as u8, low]),
    }
}

/// Replaces the contents of `out` with the `len` bytes that `input` must expand to.
pub fn decompress(input: &[u8], len: u64, out: &mut Vec<u8>) -> Result {
    const PROBLEM: &str = "a compressed string does not expand to its stated length";
    Fault::unless(len <= (input.len() * (COPY_LEN_MAX / 3)) as u64, PROBLEM)?;
    out.resize(len as usize, 0);
    Fault::unless(lzf_rust::decompress(input, out).is_ok_and(|found| found == out.len()), PROBLEM)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::SmallRng};

    use super::*;

    #[test]
    fn what_is_compressed_expands_to_the_same_bytes() {
        let mut rng = SmallRng::seed_from_u64(1);
        let (mut compressor, mut expanded) = (Compressor::default(), Vec::new());
        for round in 0..200 {
            let len = if round < 4 { 70_000 } else { rng.random_range(0..700) };
            let highest = [0, 1, 5, 255][round % 4];
            let input: Vec<u8> = (0..len).map(|_| rng.random_range(0..=highest)).collect();
            let mut packed = Vec::new();
            compressor.compress(&input, &mut packed);
            decompress(&packed, len as u64, &mut expanded).unwrap();
            assert_eq!(expanded, input);
            assert!(highest > 0 || packed.len() < 12 + len / 80);
        }
    }
}
