//! Entries that were delivered: acknowledging them, giving them back and listing them.

use super::{
    family, find_group,
    ids::{self, StreamReply},
    no_such_key_or_group,
};
use crate::{
    commands::prelude::*,
    types::{
        Stream,
        stream::{Delivery, Finder, Group, Id},
    },
};

const COST: &str = "O(log N) for each id";

pub const FAMILY: Family = family(&[
    Command::new("xack", -4, xack)
        .flags(&[Write, Fast])
        .keys(&[Keys::at(1, &[Rw, Update])])
        .syntax("key group id...")
        .about("5.0.0", COST, "Marks pending entries as processed."),
    Command::new("xnack", -7, xnack)
        .flags(&[Write, Fast])
        .keys(&[Keys::at(1, &[Rw, Update])])
        .syntax("key group <SILENT|FAIL|FATAL> IDS numids:int id... [RETRYCOUNT count:int] [FORCE]")
        .about("8.8.0", COST, "Gives pending entries back, for any consumer to claim at once."),
    Command::new("xpending", -3, xpending)
        .flags(&[ReadOnly])
        .keys(READ_KEY)
        .tips(&["nondeterministic_output"])
        .syntax("key group [[IDLE min-idle-time:int] start end count:int [consumer]]")
        .about(
            "5.0.0",
            "O(log N + M) for M looked at",
            "Sums up or lists a group's pending entries.",
        ),
]);

fn xack(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [key, group] = args.words()?;
    let mut count = 0;
    if find_group(ctx, key, group)?.is_some()
        && let Some(mut stream) = ctx.write::<Stream>(key, Event::UNANNOUNCED)?
    {
        let ids = ids::parse_all(args.rest())?;
        stream.groups.edit(group, |group| {
            count = ids.iter().filter(|id| group.acknowledge(**id)).count();
        });
        stream.count_hidden_changes(count);
    }
    reply.integer(count);
    Ok(())
}

fn xnack(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    /// What a mode makes of the count of deliveries.
    type Recount = fn(i64) -> i64;
    const MODES: &[(&str, Recount)] =
        &[("SILENT", |count| count.max(1) - 1), ("FAIL", |count| count), ("FATAL", |_| i64::MAX)];
    let [key, group] = args.words()?;
    let writer = ctx.write::<Stream>(key, Event::UNANNOUNCED)?;
    let mut writer = (writer.filter(|stream| stream.groups.get(group).is_some()))
        .ok_or_else(|| no_such_key_or_group(key, group))?;
    let recount =
        args.choice(MODES).ok_or(Error::new("ERR mode must be SILENT, FAIL, or FATAL"))?;
    let (mut texts, mut given_count, mut is_forced) = (None, None, false);
    while let Some(word) = args.optional() {
        if word.is("IDS") && !args.is_empty() {
            let not_positive = Error::new("ERR numids must be a positive integer");
            let count = args.integer_in(1..=i64::MAX, not_positive)? as usize;
            let too_few = |_| Error::new("ERR number of IDs doesn't match numids");
            texts = Some(args.take(count).map_err(too_few)?);
        } else if word.is("RETRYCOUNT") && !args.is_empty() {
            if *given_count.insert(args.integer()?) < 0 {
                return Err(Error::new("ERR Invalid RETRYCOUNT value, must be >= 0"));
            }
        } else if word.is("FORCE") {
            is_forced = true;
        } else {
            return Err(Error::joined(&[b"ERR Unrecognized XNACK option '", word, b"'"]));
        }
    }
    let ids = ids::parse_all(texts.ok_or(Error::new("ERR syntax error, expected IDS keyword"))?)?;
    let Stream { entries, groups, .. } = &mut *writer;
    let (mut finder, mut count) = (Finder::new(entries), 0);
    groups.edit(group, |group| {
        for id in ids {
            let earlier = group.delivery(id).map(|delivery| delivery.count);
            let forced = || (is_forced && finder.get(id).is_some()).then_some(0);
            if let Some(earlier) = earlier.or_else(forced) {
                group.deliver(id, Delivery::released(given_count.unwrap_or(recount(earlier))));
                count += 1;
            }
        }
    });
    writer.count_hidden_changes(count);
    drop(writer);
    ctx.engine.signal_key(ctx.db, key);
    reply.integer(count);
    Ok(())
}

fn xpending(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [key, name] = args.words()?;
    let missing = || no_such_key_or_group(key, name);
    if args.is_empty() {
        summarize(find_group(ctx, key, name)?.ok_or_else(missing)?, reply);
        return Ok(());
    }
    if !(3..=6).contains(&args.len()) {
        return Err(Error::SYNTAX);
    }
    let idle_ms_min = if args.keyword("IDLE") { args.integer()? } else { 0 };
    let [start, end, count_max] = args.words()?;
    let count_max = count_max.integer()?.max(0) as usize;
    let (start, end, now_ms) = (ids::parse_start(start)?, ids::parse_end(end)?, ctx.now_ms());
    let group = find_group(ctx, key, name)?.ok_or_else(missing)?;
    let pending: &mut dyn Iterator<Item = (Id, Delivery)> =
        match args.optional().map(|name| group.find_consumer(name)) {
            None => &mut group.pending(start),
            Some(Some(consumer)) => &mut group.pending_of(group.consumer(consumer), start),
            Some(None) => &mut std::iter::empty(),
        };
    let within = pending.take_while(|(id, _)| *id <= end);
    let idle = within.filter(|(_, delivery)| delivery.has_idled(idle_ms_min, now_ms));
    let (list, mut count) = (reply.defer(), 0);
    for (id, delivery) in idle.take(count_max) {
        reply.array(4);
        reply.id(id);
        reply.bulk(group.owner_name(delivery));
        reply.integer(delivery.owner.map_or(-1, |_| delivery.idle_ms(now_ms)));
        reply.integer(delivery.count);
        count += 1;
    }
    reply.finish(list, Reply::array, count);
    Ok(())
}

fn summarize(group: &Group, reply: &mut Reply) {
    reply.array(4);
    reply.integer(group.pending_count());
    let Some(((first, _), last)) = group.pending(Id::MIN).next().zip(group.last_pending_id())
    else {
        reply.null();
        reply.null();
        return reply.null_array();
    };
    reply.id(first);
    reply.id(last);
    let owners = || group.consumers().filter(|consumer| consumer.pending_count() > 0);
    reply.array(owners().count());
    for consumer in owners() {
        reply.array(2);
        reply.bulk(consumer.name());
        reply.bulk_integer(consumer.pending_count());
    }
}
