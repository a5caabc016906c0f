//! Reading a list.

use super::{position, reply_element};
use crate::{
    commands::{common::range::clamp, prelude::*},
    types::list::{Element, List},
};

pub const FAMILY: Family = Family {
    group: "list",
    categories: &[Category::List],
    commands: &[
        Command::new("lindex", 3, lindex)
            .flags(&[ReadOnly])
            .keys(READ_KEY)
            .syntax("key index:int")
            .about("1.0.0", "O(log N)", "Returns the element at an index."),
        Command::new("llen", 2, llen)
            .flags(&[ReadOnly, Fast])
            .keys(&[Keys::at(1, &[Ro])])
            .syntax("key")
            .about("1.0.0", "O(1)", "Returns the length of a list."),
        Command::new("lpos", -3, lpos)
            .flags(&[ReadOnly])
            .keys(READ_KEY)
            .syntax("key element [RANK rank:int] [COUNT num-matches:int] [MAXLEN len:int]")
            .about(
                "6.0.6",
                "O(N) for N elements searched",
                "Finds the indexes at which an element occurs.",
            ),
        Command::new("lrange", 4, lrange)
            .flags(&[ReadOnly])
            .keys(READ_KEY)
            .syntax("key start:int stop:int")
            .about("1.0.0", "O(log N + M) for M elements returned", "Returns a range of a list."),
    ],
};

fn lindex(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let element = match ctx.read::<List>(args.word()?)? {
        Some(list) => position(args.integer()?, list.len())
            .and_then(|position| list.range(position..list.len()).next()),
        None => None,
    };
    match element {
        Some(element) => reply_element(reply, element),
        None => reply.null(),
    }
    Ok(())
}

fn llen(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply.integer(ctx.read::<List>(args.word()?)?.map_or(0, List::len));
    Ok(())
}

fn lrange(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (key, start, stop, empty) =
        (args.word()?, args.integer()?, args.integer()?, List::default());
    let list = ctx.read(key)?.unwrap_or(&empty);
    let range = clamp(start, stop, list.len());
    reply.array(range.len());
    list.range(range).for_each(|element| reply_element(reply, element));
    Ok(())
}

/// The options of LPOS.
struct Search {
    /// Which match comes first; counted from the back if negative.
    rank: i64,
    count: Option<usize>,
    compared_max: usize,
}

impl Search {
    fn parse(args: &mut Args) -> Result<Self> {
        const ZERO_RANK: Error = Error::new(
            "ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ... \
             or use negative to start from the end of the list",
        );
        let bound = |args: &mut Args, error| {
            let bound = args.integer_in(0..=i64::MAX, Error::new(error))?;
            Ok::<_, Error>(if bound == 0 { usize::MAX } else { bound as usize })
        };
        let mut search = Self { rank: 1, count: None, compared_max: usize::MAX };
        while !args.is_empty() {
            if args.keyword("RANK") {
                search.rank = Some(args.integer_between(-i64::MAX..=i64::MAX)?)
                    .filter(|rank| *rank != 0)
                    .ok_or(ZERO_RANK)?;
            } else if args.keyword("COUNT") {
                search.count = Some(bound(args, "ERR COUNT can't be negative")?);
            } else if args.keyword("MAXLEN") {
                search.compared_max = bound(args, "ERR MAXLEN can't be negative")?;
            } else {
                return Err(Error::SYNTAX);
            }
        }
        Ok(search)
    }

    fn reply<'a>(
        &self,
        wanted: Element,
        elements: impl Iterator<Item = (usize, Element<'a>)>,
        reply: &mut Reply,
    ) {
        let matches = elements.take(self.compared_max).filter(|(_, element)| *element == wanted);
        let mut positions =
            matches.map(|(position, _)| position).skip(self.rank.unsigned_abs() as usize - 1);
        if let Some(count) = self.count {
            let deferred = reply.defer();
            let len = positions.take(count).map(|position| reply.integer(position)).count();
            reply.finish(deferred, Reply::array, len);
        } else if let Some(position) = positions.next() {
            reply.integer(position);
        } else {
            reply.null();
        }
    }
}

fn lpos(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let ([key, text], search, empty) = (args.words()?, Search::parse(args)?, List::default());
    let (list, wanted) = (ctx.read(key)?.unwrap_or(&empty), Element::new(text));
    match search.rank {
        0.. => search.reply(wanted, list.iter().enumerate(), reply),
        _ => search.reply(wanted, (0..list.len()).rev().zip(list.iter().rev()), reply),
    }
    Ok(())
}
