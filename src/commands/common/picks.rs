//! The count of SRANDMEMBER, HRANDFIELD and ZRANDMEMBER.

use crate::commands::prelude::*;

/// A negative count asks for a reply of any size from a collection of one member.
const REPEATING_COUNT_MAX: u64 = 10_000_000;
const REPEATING_REPLY_SIZE_MAX: usize = 512 << 20;

#[derive(Clone, Copy)]
pub enum Picks {
    /// Up to this many different members.
    Distinct(usize),
    /// Exactly this many, each drawn on its own.
    Repeating(usize),
}

impl Picks {
    pub fn parse(args: &mut Args) -> Result<Self> {
        let count = args.integer_between(-i64::MAX..=i64::MAX)?;
        Ok(if count < 0 { Self::Repeating } else { Self::Distinct }(count.unsigned_abs() as usize))
    }

    /// Reads `count [keyword]`, where the keyword asks for each member's value or score too.
    pub fn parse_with(args: &mut Args, keyword: &str) -> Result<(Self, bool)> {
        let (picks, with_values) = (Self::parse(args)?, args.keyword(keyword));
        args.finish()?;
        let (Self::Distinct(count) | Self::Repeating(count)) = picks;
        if with_values && count > i64::MAX as usize / 2 {
            return Err(Error::new("ERR value is out of range"));
        }
        Ok((picks, with_values))
    }
}

/// Calls `write_pick` `count` times, unless the reply would be too large.
pub fn repeat(count: usize, reply: &mut Reply, mut write_pick: impl FnMut(&mut Reply)) -> Result {
    const TOO_LARGE: Error =
        Error::new("ERR the reply would be too large: at most 10000000 picks and 512 MB");
    if count as u64 > REPEATING_COUNT_MAX {
        return Err(TOO_LARGE);
    }
    let len_max = reply.len() + REPEATING_REPLY_SIZE_MAX;
    (0..count).try_for_each(|_| {
        write_pick(reply);
        if reply.len() > len_max { Err(TOO_LARGE) } else { Ok(()) }
    })
}
