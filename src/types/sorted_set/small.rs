//! The small form of a sorted set: its members in order, in one allocation.
//!
//! ```text
//! | count | flags | scores: i32 or f64 each | where each member ends: u16 each | the members' bytes |
//! ```
//!
//! A member costs 6 bytes beside its own, or 10 once any score is no 32-bit integer. A rank takes
//! constant time and a score a binary search. Finding a member reads those before it, and every
//! edit moves those after it.

use std::ops::Range;

use super::order::{Cut, Run};
use crate::types::{allocated, prefetch_bytes};

pub const LEN_MAX: usize = 128;
/// The most bytes that the members may have together.
pub const BYTES_MAX: usize = 8192;

const HEADER_LEN: usize = 2;
const NARROW_LEN: usize = size_of::<i32>();
const WIDE_LEN: usize = size_of::<f64>();
const END_LEN: usize = size_of::<u16>();

const LEFT_LISTPACK: u8 = 1;
const WIDE_SCORES: u8 = 2;

/// Empty, and without a header, until it is first written.
#[derive(Clone, Default)]
pub struct Small(Box<[u8]>);

/// The three columns, ready to be read.
#[derive(Clone, Copy)]
pub struct Columns<'a> {
    scores: &'a [u8],
    is_wide: bool,
    ends: &'a [[u8; END_LEN]],
    pub bytes: &'a [u8],
}

impl Small {
    /// The members must be in order and within the limits.
    pub fn from_sorted(members: &[(impl AsRef<[u8]>, f64)]) -> Self {
        let is_narrow = members.iter().all(|(_, score)| is_narrow(*score));
        Self::with_flags(members, if is_narrow { 0 } else { WIDE_SCORES })
    }

    fn with_flags(members: &[(impl AsRef<[u8]>, f64)], flags: u8) -> Self {
        let (lens, score_len) =
            (members.iter().map(|(member, _)| member.as_ref().len()), score_len(flags));
        let mut bytes = Vec::with_capacity(
            HEADER_LEN + members.len() * (score_len + END_LEN) + lens.clone().sum::<usize>(),
        );
        bytes.extend([members.len() as u8, flags]);
        for (_, score) in members {
            bytes.extend_from_slice(&encode(*score, score_len)[..score_len]);
        }
        let mut end = 0;
        for len in lens {
            end += len as u16;
            bytes.extend(end.to_ne_bytes());
        }
        members.iter().for_each(|(member, _)| bytes.extend_from_slice(member.as_ref()));
        Self(bytes.into())
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.0.first().map_or(0, |count| usize::from(*count))
    }

    /// Whether Redis would still keep these members in a listpack.
    #[inline]
    pub fn is_listpack(&self) -> bool {
        self.flags() & LEFT_LISTPACK == 0
    }

    pub fn leave_listpack(&mut self) {
        self.edit(0, |bytes| bytes[1] |= LEFT_LISTPACK);
    }

    #[inline]
    pub fn heap_size(&self) -> usize {
        allocated(self.0.len())
    }

    #[inline]
    pub fn prefetch(&self) {
        prefetch_bytes(&self.0);
    }

    #[inline]
    pub fn columns(&self) -> Columns<'_> {
        let body = self.0.get(HEADER_LEN..).unwrap_or_default();
        let (scores, rest) = body.split_at(self.len() * score_len(self.flags()));
        let (ends, bytes) = rest.split_at(self.len() * END_LEN);
        Columns {
            scores,
            is_wide: self.flags() & WIDE_SCORES != 0,
            ends: ends.as_chunks().0,
            bytes,
        }
    }

    /// The member must be new, and there must be room for it.
    pub fn insert(&mut self, member: &[u8], score: f64) {
        let score_len = self.make_fit(score);
        let (len, old_end) = (self.len(), self.0.len().max(HEADER_LEN));
        let rank = self.columns().search(0..len, Cut::After(score, member));
        let end = (self.columns().start(rank) + member.len()) as u16;
        let cells = [&encode(score, score_len)[..score_len], &end.to_ne_bytes(), member];
        let (offsets, mut shift) = (self.offsets(rank), score_len + END_LEN + member.len());
        self.shift_ends(rank..len, member.len() as i16);
        self.edit(shift, |bytes| {
            bytes.resize(old_end + shift, 0);
            let mut unmoved_end = old_end;
            for (offset, cell) in offsets.into_iter().zip(cells).rev() {
                bytes.copy_within(offset..unmoved_end, offset + shift);
                (shift, unmoved_end) = (shift - cell.len(), offset);
                bytes[offset + shift..][..cell.len()].copy_from_slice(cell);
            }
            bytes[0] += 1;
        });
    }

    /// Gives `member`, which has this rank, another score. Only the members that it passes move.
    pub fn rescore(&mut self, rank: usize, member: &[u8], score: f64) {
        let score_len = self.make_fit(score);
        let columns = self.columns();
        let cut = columns.search(0..self.len(), Cut::After(score, member));
        let (start, len) = (columns.start(cut), member.len());
        let (old, target) = (self.offsets(rank), self.offsets(cut));
        let (new_rank, end) = if cut > rank { (cut - 1, start) } else { (cut, start + len) };
        let cells = [&encode(score, score_len)[..score_len], &(end as u16).to_ne_bytes(), member];
        for ((old, target), cell) in old.into_iter().zip(target).zip(cells) {
            let new = if cut > rank {
                self.0.copy_within(old + cell.len()..target, old);
                target - cell.len()
            } else {
                self.0.copy_within(target..old, target + cell.len());
                target
            };
            self.0[new..][..cell.len()].copy_from_slice(cell);
        }
        if cut > rank {
            self.shift_ends(rank..new_rank, -(len as i16));
        } else {
            self.shift_ends(new_rank + 1..rank + 1, len as i16);
        }
    }

    pub fn remove_range(&mut self, ranks: Range<usize>) {
        let (gaps, kept) = (self.offsets(ranks.start), self.offsets(ranks.end));
        self.shift_ends(ranks.end..self.len(), -((kept[2] - gaps[2]) as i16));
        self.edit(0, |bytes| {
            let mut end = gaps[0];
            for part in [kept[0]..gaps[1], kept[1]..gaps[2], kept[2]..bytes.len()] {
                bytes.copy_within(part.clone(), end);
                end += part.len();
            }
            bytes.truncate(end);
            bytes[0] -= ranks.len() as u8;
        });
    }

    #[inline]
    fn flags(&self) -> u8 {
        self.0.get(1).copied().unwrap_or(0)
    }

    /// Widens the scores if this one needs it, and returns their length.
    #[inline]
    fn make_fit(&mut self, score: f64) -> usize {
        if self.flags() & WIDE_SCORES == 0 && !is_narrow(score) {
            let members: Vec<_> = (0..self.len()).map(|rank| self.columns().get(rank)).collect();
            *self = Self::with_flags(&members, self.flags() | WIDE_SCORES);
        }
        score_len(self.flags())
    }

    /// Where the score, the end and the bytes of the member with this rank start.
    #[inline]
    fn offsets(&self, rank: usize) -> [usize; 3] {
        let (columns, score_len) = (self.columns(), score_len(self.flags()));
        let ends_start = HEADER_LEN + columns.scores.len();
        [
            HEADER_LEN + rank * score_len,
            ends_start + rank * END_LEN,
            ends_start + self.len() * END_LEN + columns.start(rank),
        ]
    }

    fn shift_ends(&mut self, ranks: Range<usize>, change: i16) {
        let start = HEADER_LEN + self.len() * score_len(self.flags());
        for end in &mut self.0.get_mut(start..).unwrap_or_default().as_chunks_mut().0[ranks] {
            *end = u16::from_ne_bytes(*end).wrapping_add_signed(change).to_ne_bytes();
        }
    }

    /// The allocator resizes in place within a size class, so no spare room is kept here.
    #[inline]
    fn edit(&mut self, growth: usize, change: impl FnOnce(&mut Vec<u8>)) {
        let mut bytes = std::mem::take(&mut self.0).into_vec();
        let len = bytes.len().max(HEADER_LEN);
        bytes.reserve_exact(len + growth - bytes.len());
        bytes.resize(len, 0);
        change(&mut bytes);
        self.0 = bytes.into();
    }
}

#[inline]
fn is_narrow(score: f64) -> bool {
    f64::from(score as i32).to_bits() == score.to_bits()
}

#[inline]
fn score_len(flags: u8) -> usize {
    if flags & WIDE_SCORES == 0 { NARROW_LEN } else { WIDE_LEN }
}

/// The score is in the first `len` bytes.
#[inline]
fn encode(score: f64, len: usize) -> [u8; WIDE_LEN] {
    if len == WIDE_LEN { score.to_le_bytes() } else { (score as i64).to_le_bytes() }
}

impl<'a> Columns<'a> {
    #[inline]
    pub fn get(&self, rank: usize) -> (&'a [u8], f64) {
        (&self.bytes[self.start(rank)..self.start(rank + 1)], self.score(rank))
    }

    /// The member's rank.
    #[inline]
    pub fn find(&self, member: &[u8]) -> Option<usize> {
        let mut start = 0;
        self.ends.iter().position(|end| {
            let end = usize::from(u16::from_ne_bytes(*end));
            let other = &self.bytes[std::mem::replace(&mut start, end)..end];
            // Members often share a prefix, and seldom an ending.
            other.last_chunk::<2>() == member.last_chunk() && other == member
        })
    }

    #[inline]
    fn start(&self, rank: usize) -> usize {
        rank.checked_sub(1).map_or(0, |before| u16::from_ne_bytes(self.ends[before]).into())
    }
}

impl Run for Columns<'_> {
    #[inline]
    fn score(&self, rank: usize) -> f64 {
        if self.is_wide {
            f64::from_le_bytes(self.scores.as_chunks().0[rank])
        } else {
            i32::from_le_bytes(self.scores.as_chunks().0[rank]).into()
        }
    }

    #[inline]
    fn member(&self, rank: usize) -> &[u8] {
        self.get(rank).0
    }
}
