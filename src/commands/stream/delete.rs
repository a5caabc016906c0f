//! Deleting entries by id.

use super::{family, find_group, ids, trim::REFERENCES};
use crate::{
    commands::prelude::*,
    types::{
        Stream,
        stream::{Id, References},
    },
};

const COST: &str = "O(log N) for each id";

pub const FAMILY: Family = family(&[
    Command::new("xdel", -3, xdel)
        .flags(&[Write, Fast])
        .keys(&[Keys::at(1, &[Rw, Delete])])
        .syntax("key id...")
        .about("5.0.0", COST, "Deletes entries from a stream."),
    Command::new("xdelex", -5, xdelex)
        .flags(&[Write, Fast])
        .keys(&[Keys::at(1, &[Rw, Delete])])
        .syntax("key [KEEPREF|DELREF|ACKED] IDS numids:int id...")
        .about("8.2.0", COST, "Deletes entries, with a choice of what that means for groups."),
    Command::new("xackdel", -6, xackdel)
        .flags(&[Write, Fast])
        .keys(&[Keys::at(1, &[Rw, Update, Delete])])
        .syntax("key group [KEEPREF|DELREF|ACKED] IDS numids:int id...")
        .about("8.2.0", COST, "Acknowledges pending entries and deletes them."),
]);

const XDEL: Event = Event::stream("xdel");

/// What XDELEX and XACKDEL reply for each id.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    NotFound = -1,
    Deleted = 1,
    StillNeeded = 2,
}

fn xdel(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let mut count = 0;
    if let Some(mut stream) = ctx.write::<Stream>(args.word()?, XDEL)? {
        let ids = ids::parse_all(args.rest())?;
        count = ids.iter().filter(|id| stream.entries.delete(**id)).count();
        stream.count_changes(count);
    }
    reply.integer(count);
    Ok(())
}

fn xdelex(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let open = ctx.open(args.word()?);
    open.get::<Stream>()?;
    let (references, texts) = read_options(args)?;
    reply.array(texts.len());
    let Some(mut stream) = open.edit::<Stream>(XDEL)? else {
        texts.iter().for_each(|_| reply.integer(Outcome::NotFound as i64));
        return Ok(());
    };
    let (ids, len_before) = (ids::parse_all(texts)?, stream.entries.len());
    let mut has_acknowledged = false;
    for id in ids {
        has_acknowledged |= references == References::Delete && stream.groups.acknowledge(id);
        reply.integer(delete(&mut stream, id, references) as i64);
    }
    let count = len_before - stream.entries.len();
    stream.count_changes(count);
    drop(stream);
    // An entry that was deleted earlier can still be pending.
    if has_acknowledged {
        ctx.log_as_many(&[], args.request());
    }
    Ok(())
}

fn xackdel(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [key, group] = args.words()?;
    let has_group = find_group(ctx, key, group)?.is_some();
    let (references, texts) = read_options(args)?;
    reply.array(texts.len());
    let Some(mut stream) = ctx.write::<Stream>(key, XDEL)?.filter(|_| has_group) else {
        texts.iter().for_each(|_| reply.integer(Outcome::NotFound as i64));
        return Ok(());
    };
    let (ids, len_before) = (ids::parse_all(texts)?, stream.entries.len());
    let mut count = 0;
    for id in ids {
        if stream.groups.edit(group, |group| group.acknowledge(id)) != Some(true) {
            reply.integer(Outcome::NotFound as i64);
            continue;
        }
        count += 1;
        if references == References::Delete {
            stream.groups.acknowledge(id);
        }
        let is_needed = delete(&mut stream, id, references) == Outcome::StillNeeded;
        reply.integer(if is_needed { Outcome::StillNeeded } else { Outcome::Deleted } as i64);
    }
    if stream.entries.len() < len_before {
        stream.count_changes(count);
    } else {
        stream.count_hidden_changes(count);
    }
    Ok(())
}

fn delete(stream: &mut Stream, id: Id, references: References) -> Outcome {
    if references == References::Respect && stream.groups.need(id) {
        Outcome::StillNeeded
    } else if stream.entries.delete(id) {
        Outcome::Deleted
    } else {
        Outcome::NotFound
    }
}

fn read_options<'a>(args: &mut Args<'a>) -> Result<(References, &'a [&'a [u8]])> {
    let (mut references, mut texts) = (None, None);
    while let Some(word) = args.optional() {
        if word.is("IDS") && !args.is_empty() {
            let not_positive = Error::new("ERR Number of IDs must be a positive integer");
            let count = args.integer_in(1..=i64::MAX, not_positive)?;
            texts = Some(args.take(count as usize).map_err(|_| {
                Error::new("ERR The `numids` parameter must match the number of arguments")
            })?);
        } else {
            let chosen = word.choice(REFERENCES).filter(|_| references.is_none());
            references = Some(chosen.ok_or(Error::SYNTAX)?);
        }
    }
    Ok((references.unwrap_or_default(), texts.ok_or(Error::new("ERR IDS option is required"))?))
}
