//! Sorted sets: each member, and then its score.

use smallvec::SmallVec;

use super::{
    error::{Fault, Result},
    format::kind::*,
    output::Output,
    source::Source,
    strings::Strings,
};
use crate::{
    text::parse_float_loosely,
    types::{
        SortedSet,
        sorted_set::{Direction, Limits},
    },
};

pub fn read(
    source: &mut Source,
    kind: u8,
    strings: &mut Strings,
    limits: Limits,
) -> Result<SortedSet> {
    let mut members: SmallVec<[(&[u8], f64); 32]> = SmallVec::new();
    if let SORTED_SET | SORTED_SET_TEXT_SCORES = kind {
        let mut scores: SmallVec<[f64; 32]> = SmallVec::new();
        for _ in 0..source.length()? {
            strings.read(source, 1)?;
            scores.push(if kind == SORTED_SET { source.double()? } else { text_score(source)? });
        }
        members.extend(strings.iter().zip(scores));
    } else {
        match kind {
            SORTED_SET_LISTPACK => strings.read_listpack(source)?,
            _ => strings.read_ziplist(source)?,
        }
        Fault::unless(strings.len().is_multiple_of(2), "a member has no score")?;
        for index in (0..strings.len()).step_by(2) {
            members.push((strings.get(index), score(strings.get(index + 1))?));
        }
    }
    Fault::unless(members.len() <= SortedSet::LEN_MAX, "a sorted set has too many members")?;
    SortedSet::from_members(&mut members, limits)
        .ok_or(Fault::Damaged("a member occurs twice, or a score is NaN"))
}

fn text_score(source: &mut Source) -> Result<f64> {
    match source.byte()? {
        253 => Ok(f64::NAN),
        254 => Ok(f64::INFINITY),
        255 => Ok(f64::NEG_INFINITY),
        len => score(source.bytes(len.into())?),
    }
}

fn score(text: &[u8]) -> Result<f64> {
    parse_float_loosely(text).ok_or(Fault::Damaged("a score is no number"))
}

/// Writes from the highest down, which Redis loads fastest. Returns whether the set is complete.
pub fn write(out: &mut Output, set: &SortedSet, position: &mut u64) -> bool {
    let members = set.range(0..set.len() - *position as usize, Direction::Descending);
    out.sequence(set.len(), position, members, |out, (member, score)| {
        out.string(member);
        out.double(score);
    })
}
