//! The operators of BITOP. All sources are read side by side, a tile at a time, so that each byte
//! is read once and the result is written once.

use std::cmp::Reverse;

use crate::types::vector::vectorised;

const TILE_SIZE: usize = 256;
type Tile = [u8; TILE_SIZE];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    And,
    Or,
    Xor,
    Not,
    /// In the first and in no other.
    Diff,
    /// In some other but not in the first.
    Diff1,
    /// In the first and in some other.
    AndOr,
    /// In exactly one.
    One,
}

impl Operator {
    /// The result is as long as the longest source.
    pub fn apply(self, first: &[u8], others: &mut [&[u8]]) -> Vec<u8> {
        others.sort_unstable_by_key(|source| Reverse(source.len()));
        let len = first.len().max(others.first().map_or(0, |longest| longest.len()));
        let shortest_len = first.len().min(others.last().map_or(len, |shortest| shortest.len()));
        let mut result = Vec::with_capacity(len);
        let job = Job {
            first,
            others,
            len: if self == Self::And { shortest_len } else { len },
            result: &mut result,
        };
        let any = |(any, _), byte| (any | byte, 0);
        match self {
            Self::And => job.run(
                |(lacking, _), byte| (lacking | !byte, 0),
                |first, (lacking, _)| first & !lacking,
            ),
            Self::Or => job.run(any, |first, (any, _)| first | any),
            Self::Xor => job.run(|(odd, _), byte| (odd ^ byte, 0), |first, (odd, _)| first ^ odd),
            Self::Not => job.run(any, |first, _| !first),
            Self::Diff => job.run(any, |first, (any, _)| first & !any),
            Self::Diff1 => job.run(any, |first, (any, _)| !first & any),
            Self::AndOr => job.run(any, |first, (any, _)| first & any),
            Self::One => job.run(
                |(any, many), byte| (any | byte, many | any & byte),
                |first, (any, many)| (first ^ any) & !many,
            ),
        }
        result.resize(len, 0);
        result
    }
}

struct Job<'a> {
    first: &'a [u8],
    /// Longest first, so that those that have ended cost nothing.
    others: &'a [&'a [u8]],
    len: usize,
    result: &'a mut Vec<u8>,
}

impl Job<'_> {
    /// For each position, `gather` folds the other sources' bytes into two that start as zero, and
    /// `finish` joins those with the first source's.
    fn run(self, gather: impl Fn((u8, u8), u8) -> (u8, u8), finish: impl Fn(u8, (u8, u8)) -> u8) {
        let Self { first, others, len, result } = self;
        let mut padded = [0; TILE_SIZE];
        vectorised(
            #[inline(always)]
            || {
                for offset in (0..len).step_by(TILE_SIZE) {
                    let (mut one, mut two) = ([0; TILE_SIZE], [0; TILE_SIZE]);
                    for source in others.iter().take_while(|source| source.len() > offset) {
                        let tile = tile_at(source, offset, &mut padded);
                        for index in 0..TILE_SIZE {
                            (one[index], two[index]) =
                                gather((one[index], two[index]), tile[index]);
                        }
                    }
                    let tile = tile_at(first, offset, &mut padded);
                    for index in 0..TILE_SIZE {
                        one[index] = finish(tile[index], (one[index], two[index]));
                    }
                    // A length that is known here lets the copy be a few stores.
                    match len - offset {
                        TILE_SIZE.. => result.extend_from_slice(&one),
                        left => result.extend_from_slice(&one[..left]),
                    }
                }
            },
        );
    }
}

#[inline(always)]
fn tile_at<'a>(source: &'a [u8], offset: usize, padded: &'a mut Tile) -> &'a Tile {
    let rest = source.get(offset..).unwrap_or_default();
    rest.first_chunk().unwrap_or_else(|| {
        padded[..rest.len()].copy_from_slice(rest);
        padded[rest.len()..].fill(0);
        padded
    })
}
