//! The two ends of a range: by rank, by score or by bytes.

use std::ops::Range;

use crate::{
    commands::{common::range, prelude::*},
    text::parse_float_loosely,
    types::{
        SortedSet,
        sorted_set::{Cut, Direction},
    },
};

#[derive(Clone, Copy, PartialEq)]
pub enum By {
    Rank,
    Score,
    Lex,
}

#[derive(Clone, Copy)]
pub enum Interval<'a> {
    /// The first and the last position, counted in this direction.
    Positions(i64, i64, Direction),
    Between(Cut<'a>, Cut<'a>),
}

impl<'a> Interval<'a> {
    /// Reads the end where a walk in `direction` starts, and the end where it stops.
    #[inline]
    pub fn parse(by: By, [start, stop]: [&'a [u8]; 2], direction: Direction) -> Result<Self> {
        let (min, max) =
            if direction == Direction::Ascending { (start, stop) } else { (stop, start) };
        Ok(match by {
            By::Rank => Self::Positions(start.integer()?, stop.integer()?, direction),
            By::Score => Self::Between(score_cut(min, true)?, score_cut(max, false)?),
            By::Lex => Self::Between(lex_cut(min, true)?, lex_cut(max, false)?),
        })
    }

    #[inline]
    pub fn ranks(self, set: &SortedSet) -> Range<usize> {
        match self {
            Self::Positions(start, stop, direction) => {
                direction.select(0..set.len(), range::clamp(start, stop, set.len()))
            }
            Self::Between(start, end) => set.ranks_between(start, end),
        }
    }
}

fn score_cut(text: &[u8], is_min: bool) -> Result<Cut<'_>> {
    let excluded = text.strip_prefix(b"(");
    let score = parse_float_loosely(excluded.unwrap_or(text))
        .ok_or(Error::new("ERR min or max is not a float"))?;
    Ok(if is_min == excluded.is_none() { Cut::BeforeScore(score) } else { Cut::AfterScore(score) })
}

fn lex_cut(text: &[u8], is_min: bool) -> Result<Cut<'_>> {
    match (text, is_min) {
        (b"-", _) => Ok(Cut::Start),
        (b"+", _) => Ok(Cut::End),
        ([b'[', bytes @ ..], true) | ([b'(', bytes @ ..], false) => Ok(Cut::BeforeBytes(bytes)),
        ([b'(', bytes @ ..], true) | ([b'[', bytes @ ..], false) => Ok(Cut::AfterBytes(bytes)),
        _ => Err(Error::new("ERR min or max not valid string range item")),
    }
}
