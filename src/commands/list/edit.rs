//! Changing the inside of a list.

use super::{limit, position};
use crate::{
    commands::{common::range::clamp, prelude::*},
    types::list::{Element, End, List},
};

pub const FAMILY: Family = Family {
    group: "list",
    categories: &[Category::List],
    commands: &[
        Command::new("linsert", 5, linsert)
            .flags(&[Write, DenyOom])
            .keys(&[Keys::at(1, &[Rw, Insert])])
            .syntax("key <BEFORE|AFTER> pivot element")
            .about(
                "2.2.0",
                "O(N) for N elements before the pivot",
                "Inserts an element beside the first one that equals the pivot.",
            ),
        Command::new("lrem", 4, lrem)
            .flags(&[Write])
            .keys(&[Keys::at(1, &[Rw, Delete])])
            .syntax("key count:int element")
            .about(
                "1.0.0",
                "O(N) for N elements searched",
                "Removes copies of an element, from the back if the count is negative.",
            ),
        Command::new("lset", 4, lset)
            .flags(&[Write, DenyOom])
            .keys(&[Keys::at(1, &[Rw, Update])])
            .syntax("key index:int element")
            .about("1.0.0", "O(log N)", "Replaces the element at an index."),
        Command::new("ltrim", 4, ltrim)
            .flags(&[Write])
            .keys(&[Keys::at(1, &[Rw, Delete])])
            .syntax("key start:int stop:int")
            .about("1.0.0", "O(N) for N elements removed", "Keeps only a range of a list."),
    ],
};

fn linsert(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let ([key, side, pivot, text], limit) = (args.words()?, limit(ctx));
    let offset = side.choice(&[("BEFORE", 0), ("AFTER", 1)]).ok_or(Error::SYNTAX)?;
    let Some(mut list) = ctx.write::<List>(key, Event::list("linsert"))? else {
        reply.integer(0);
        return Ok(());
    };
    let pivot = Element::new(pivot);
    let found = list.iter().position(|element| element == pivot);
    match found {
        Some(position) => {
            list.insert(position + offset, Element::new(text), limit);
            reply.integer(list.len());
        }
        None => {
            list.prepare_for(Element::new(text), limit);
            list.count_changes(0);
            reply.integer(-1);
        }
    }
    Ok(())
}

fn lrem(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (key, count, text, limit) =
        (args.word()?, args.integer_between(-i64::MAX..=i64::MAX)?, args.word()?, limit(ctx));
    let end = if count < 0 { End::Back } else { End::Front };
    let count_max = if count == 0 { usize::MAX } else { count.unsigned_abs() as usize };
    let mut removed = 0;
    if let Some(mut list) = ctx.write::<List>(key, Event::list("lrem"))? {
        removed = list.remove_equal(end, Element::new(text), count_max, limit);
        list.count_changes(removed);
    }
    reply.integer(removed);
    Ok(())
}

fn lset(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let ([key, index, text], limit) = (args.words()?, limit(ctx));
    let mut list = ctx.write::<List>(key, Event::list("lset"))?.ok_or(Error::NO_SUCH_KEY)?;
    let Some(position) = position(index.integer()?, list.len()) else {
        list.prepare_for(Element::new(text), limit);
        list.count_changes(0);
        return Err(Error::new("ERR index out of range"));
    };
    list.set(position, Element::new(text), limit);
    reply.ok();
    Ok(())
}

fn ltrim(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    const LTRIM: Event = Event::list("ltrim");
    let (key, start, stop, limit) = (args.word()?, args.integer()?, args.integer()?, limit(ctx));
    let mut key = ctx.open(key);
    if let Some(len) = key.get::<List>()?.map(List::len) {
        let kept = clamp(start, stop, len);
        if kept.len() == len {
            key.announce(LTRIM);
        } else if let Some(mut list) = key.edit::<List>(LTRIM)? {
            list.remove(End::Back, len - kept.end, limit);
            list.remove(End::Front, kept.start, limit);
            list.count_changes(len - kept.len());
        }
    }
    reply.ok();
    Ok(())
}
