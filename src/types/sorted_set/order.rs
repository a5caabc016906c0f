//! The order of a sorted set, by score and then by bytes, and the search for a place in it.

use std::{cmp::Ordering, hint::select_unpredictable, ops::Range};

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Ascending,
    Descending,
}

impl Direction {
    #[inline]
    pub(super) fn next(self, positions: &mut Range<usize>) -> Option<usize> {
        if self == Self::Ascending { positions.next() } else { positions.next_back() }
    }

    /// Turns positions counted in this direction among `ranks` into ranks.
    #[inline]
    pub fn select(self, ranks: Range<usize>, positions: Range<usize>) -> Range<usize> {
        let (start, end) = (positions.start.min(ranks.len()), positions.end.min(ranks.len()));
        match self {
            Self::Ascending => ranks.start + start..ranks.start + end,
            Self::Descending => ranks.end - end..ranks.end - start,
        }
    }
}

/// Sorts members with their scores. It takes linear time if they are in order or in reverse.
pub fn sort(members: &mut [(impl AsRef<[u8]>, f64)]) {
    members.sort_unstable_by(|(first, first_score), (second, second_score)| {
        let by_score = first_score.partial_cmp(second_score).expect("no score is NaN");
        by_score.then_with(|| first.as_ref().cmp(second.as_ref()))
    });
}

/// A place between two members. Those by bytes alone suppose that all scores are equal.
#[derive(Clone, Copy)]
pub enum Cut<'a> {
    Start,
    BeforeScore(f64),
    AfterScore(f64),
    BeforeBytes(&'a [u8]),
    AfterBytes(&'a [u8]),
    After(f64, &'a [u8]),
    End,
}

/// Members that lie in order in one block of memory.
pub(super) trait Run {
    fn score(&self, position: usize) -> f64;
    fn member(&self, position: usize) -> &[u8];

    /// The first of these positions that comes after the cut, or else their end.
    #[inline(always)]
    fn search(&self, among: Range<usize>, cut: Cut) -> usize {
        match cut {
            Cut::Start => among.start,
            Cut::BeforeScore(score) => partition(among, |at| self.score(at) < score),
            Cut::AfterScore(score) => partition(among, |at| self.score(at) <= score),
            Cut::BeforeBytes(bytes) => {
                partition(among, |at| compare(self.member(at), bytes).is_lt())
            }
            Cut::AfterBytes(bytes) => {
                partition(among, |at| compare(self.member(at), bytes).is_le())
            }
            Cut::After(score, bytes) => {
                let tied = partition(among.clone(), |at| self.score(at) < score);
                if tied == among.end || self.score(tied) > score {
                    return tied;
                }
                partition(tied..among.end, |at| {
                    self.score(at) == score && compare(self.member(at), bytes).is_le()
                })
            }
            Cut::End => among.end,
        }
    }
}

/// `first.cmp(second)`, without a call where the first bytes decide.
#[inline(always)]
fn compare(first: &[u8], second: &[u8]) -> Ordering {
    match (first.first_chunk::<4>(), second.first_chunk()) {
        (Some(a), Some(b)) if a != b => u32::from_be_bytes(*a).cmp(&u32::from_be_bytes(*b)),
        _ => first.cmp(second),
    }
}

/// A binary search without a branch to mispredict.
#[inline(always)]
fn partition(among: Range<usize>, is_before: impl Fn(usize) -> bool) -> usize {
    let (mut base, mut len) = (among.start, among.len());
    while len > 1 {
        let middle = base + len / 2;
        base = select_unpredictable(is_before(middle), middle, base);
        len -= len / 2;
    }
    base + usize::from(len == 1 && is_before(base))
}
