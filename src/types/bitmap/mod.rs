//! A string read as bits. Bit 0 is the most significant bit of byte 0, and bits past the end are
//! zero.

mod combine;
mod field;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use combine::Operator;
pub use field::{Field, Overflow};

use super::{prefetch, vector::vectorised};
use crate::text::parse_unsigned;

#[inline]
pub fn get(bytes: &[u8], bit: usize) -> bool {
    bytes.get(bit / 8).is_some_and(|byte| byte & mask(bit) != 0)
}

#[inline]
pub fn flip(bytes: &mut [u8], bit: usize) {
    bytes[bit / 8] ^= mask(bit);
}

/// Starts loading a bit, if `offset` spells one that `bytes` have.
#[inline]
pub fn prefetch_bit(bytes: &[u8], offset: &[u8]) -> bool {
    parse_unsigned(offset)
        .and_then(|bit| bytes.get(bit as usize / 8))
        .map(|byte| prefetch(byte))
        .is_some()
}

#[inline]
fn mask(bit: usize) -> u8 {
    0x80 >> (bit % 8)
}

pub fn count_ones(bytes: &[u8], bits: Range<usize>) -> usize {
    let (head, words, tail) = split(bytes, bits);
    vectorised(
        #[inline(always)]
        || {
            let in_words: usize =
                words.iter().map(|word| u64::from_ne_bytes(*word).count_ones() as usize).sum();
            in_words + count_loose(bytes, head) + count_loose(bytes, tail)
        },
    )
}

/// The first of `bits` that equals `wanted`.
pub fn find(bytes: &[u8], bits: Range<usize>, wanted: bool) -> Option<usize> {
    const STRIDE: usize = 32;
    let (head, words, _) = split(bytes, bits.clone());
    let unwanted = if wanted { 0 } else { u64::MAX };
    let difference = |word: &[u8; 8]| u64::from_ne_bytes(*word) ^ unwanted;
    find_loose(bytes, head.clone(), wanted).or_else(|| {
        let skipped = vectorised(
            #[inline(always)]
            || {
                let mut skipped = 0;
                for stride in words.as_chunks::<STRIDE>().0 {
                    if stride.iter().fold(0, |seen, word| seen | difference(word)) != 0 {
                        break;
                    }
                    skipped += STRIDE;
                }
                skipped + words[skipped..].iter().take_while(|word| difference(word) == 0).count()
            },
        );
        find_loose(bytes, head.end + 64 * skipped..bits.end, wanted)
    })
}

/// The runs of eight whole bytes within `bits`, and the bits before and after them.
fn split(bytes: &[u8], bits: Range<usize>) -> (Range<usize>, &[[u8; 8]], Range<usize>) {
    let start = bits.start.next_multiple_of(8);
    let Some(whole) = bytes.get(start / 8..bits.end / 8) else {
        return (bits, &[], 0..0);
    };
    let words = whole.as_chunks().0;
    (bits.start..start, words, start + 64 * words.len()..bits.end)
}

/// `bits` must lie within eight bytes.
#[inline(always)]
fn count_loose(bytes: &[u8], bits: Range<usize>) -> usize {
    let gathered =
        masks(bits).fold(0, |word, (index, mask)| word << 8 | u64::from(bytes[index] & mask));
    gathered.count_ones() as usize
}

fn find_loose(bytes: &[u8], bits: Range<usize>, wanted: bool) -> Option<usize> {
    masks(bits).find_map(|(index, mask)| {
        let matches = mask & if wanted { bytes[index] } else { !bytes[index] };
        (matches != 0).then(|| 8 * index + matches.leading_zeros() as usize)
    })
}

/// The index of each byte that `bits` touch, with the mask of those that lie in it.
fn masks(bits: Range<usize>) -> impl Iterator<Item = (usize, u8)> {
    (bits.start / 8..bits.end.div_ceil(8)).map(move |index| {
        let (before, after) =
            (bits.start.saturating_sub(8 * index), (8 * index + 8).saturating_sub(bits.end));
        (index, 0xff >> before & 0xff << after)
    })
}
