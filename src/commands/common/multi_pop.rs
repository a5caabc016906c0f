//! The arguments of LMPOP, ZMPOP and their blocking forms.

use crate::commands::prelude::*;

pub struct MultiPop<'a, End> {
    pub keys: &'a [&'a [u8]],
    pub end: End,
    pub count: usize,
}

impl<'a, End: Copy> MultiPop<'a, End> {
    /// Reads `numkeys key... end [COUNT count]`.
    pub fn parse(args: &mut Args<'a>, ends: &[(&str, End)]) -> Result<Self> {
        let key_count =
            args.integer_in(1..=i64::MAX, Error::new("ERR numkeys should be greater than 0"))?;
        let keys = args.take(key_count as usize)?;
        let end = args.choice(ends).ok_or(Error::SYNTAX)?;
        let count = match args.keyword("COUNT") {
            true => args
                .integer_in(1..=i64::MAX, Error::new("ERR count should be greater than 0"))?
                as usize,
            false => 1,
        };
        args.finish()?;
        Ok(Self { keys, end, count })
    }
}
