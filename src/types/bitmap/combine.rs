//! The operators of BITOP. The result is made a tile at a time, which stays in the nearest cache
//! while each source is folded into it.

use std::{cmp::Reverse, ops::Range};

use crate::types::vector::vectorised;

const TILE_SIZE: usize = 4096;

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
        if others.is_empty() && self == Self::And {
            return first.to_vec();
        }
        // Longest first, so that those that have ended cost nothing.
        others.sort_unstable_by_key(|source| Reverse(source.len()));
        let len = first.len().max(others.first().map_or(0, |longest| longest.len()));
        let shortest_len = first.len().min(others.last().map_or(len, |shortest| shortest.len()));
        let end = if self == Self::And { shortest_len } else { len };
        let mut result = Vec::with_capacity(len);
        for start in (0..end).step_by(TILE_SIZE) {
            let span = start..end.min(start + TILE_SIZE);
            let mut others =
                others.iter().map(|source| part(source, &span)).take_while(|part| !part.is_empty());
            result.extend_from_slice(others.next().unwrap_or_default());
            result.resize(span.end, 0);
            vectorised(
                #[inline(always)]
                || self.finish_tile(&mut result[start..], part(first, &span), others),
            );
        }
        result.resize(len, 0);
        result
    }

    /// The tile starts as one of the other sources, or as zeros if there is none.
    #[inline(always)]
    fn finish_tile<'a>(
        self,
        tile: &mut [u8],
        first: &'a [u8],
        others: impl Iterator<Item = &'a [u8]>,
    ) {
        match self {
            Self::And => fold(tile, others.chain([first]), |all, byte| all & byte),
            Self::Or => fold(tile, others.chain([first]), |any, byte| any | byte),
            Self::Xor => fold(tile, others.chain([first]), |odd, byte| odd ^ byte),
            Self::Not => fold(tile, [first], |_, byte| !byte),
            Self::Diff | Self::Diff1 | Self::AndOr => {
                fold(tile, others, |any, byte| any | byte);
                match self {
                    Self::Diff => fold(tile, [first], |any, byte| byte & !any),
                    Self::Diff1 => return fold(tile, [first], |any, byte| !byte & any),
                    _ => fold(tile, [first], |any, byte| byte & any),
                }
                tile[first.len()..].fill(0);
            }
            Self::One => {
                let mut many = [0; TILE_SIZE];
                for source in others.chain([first]) {
                    for ((any, many), byte) in tile.iter_mut().zip(&mut many).zip(source) {
                        *many |= *any & byte;
                        *any |= byte;
                    }
                }
                fold(tile, [&many[..]], |any, many| any & !many);
            }
        }
    }
}

/// As much of `span` as the source has.
#[inline(always)]
fn part<'a>(source: &'a [u8], span: &Range<usize>) -> &'a [u8] {
    source.get(span.start..span.end.min(source.len())).unwrap_or_default()
}

/// A source that is shorter than the tile leaves the rest alone.
#[inline(always)]
fn fold<'a>(
    tile: &mut [u8],
    sources: impl IntoIterator<Item = &'a [u8]>,
    join: impl Fn(u8, u8) -> u8,
) {
    for source in sources {
        for (folded, byte) in tile.iter_mut().zip(source) {
            *folded = join(*folded, *byte);
        }
    }
}
