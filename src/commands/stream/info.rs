//! XINFO: the state of a stream, its groups and their consumers.

use super::{family, ids::StreamReply, no_such_group};
use crate::{
    commands::{common::help, prelude::*},
    types::{
        Stream,
        stream::{Consumer, Entries, Group, Id},
    },
};

const fn report(name: &'static str, arity: i32, handler: Handler) -> Command {
    Command::new(name, arity, handler)
        .flags(&[ReadOnly])
        .keys(const { &[Keys::at(2, &[Ro, Access])] })
}

pub const FAMILY: Family = family(&[
    Command::container("xinfo").about("5.0.0", "That of the subcommand", "Describes streams."),
    report("xinfo|consumers", 4, consumers)
        .tips(&["nondeterministic_output"])
        .syntax("key group")
        .about("5.0.0", "O(N) in the consumers", "Describes the consumers of a group."),
    report("xinfo|groups", 3, groups).syntax("key").about(
        "5.0.0",
        "O(N) in the groups",
        "Describes the groups of a stream.",
    ),
    report("xinfo|stream", -3, stream).syntax("key [FULL [COUNT count:int]]").about(
        "5.0.0",
        "O(N) in the producers, and in what FULL lists",
        "Describes a stream.",
    ),
    help::row("xinfo|help", "5.0.0"),
]);

fn consumers(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let ([key, name], now_ms) = (args.words()?, ctx.now_ms());
    let stream = ctx.read::<Stream>(key)?.ok_or(Error::NO_SUCH_KEY)?;
    let consumers = stream.groups.get(name).ok_or_else(|| no_such_group(key, name))?.consumers();
    let since = |time_ms| now_ms.saturating_sub(time_ms).max(0);
    reply.array(consumers.len());
    for consumer in consumers {
        reply.map(4);
        reply.field("name").bulk(consumer.name());
        reply.field("pending").integer(consumer.pending_count());
        reply.field("idle").integer(since(consumer.seen_ms));
        reply.field("inactive").integer(consumer.active_ms.map_or(-1, since));
    }
    Ok(())
}

fn groups(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let stream = ctx.read::<Stream>(args.word()?)?.ok_or(Error::NO_SUCH_KEY)?;
    reply.array(stream.groups.iter().len());
    for (name, group) in stream.groups.iter() {
        reply.map(6);
        reply.field("name").bulk(name);
        reply.field("consumers").integer(group.consumers().len());
        reply.field("pending").integer(group.pending_count());
        describe_progress(group, &stream.entries, reply);
    }
    Ok(())
}

fn describe_progress(group: &Group, entries: &Entries, reply: &mut Reply) {
    reply.field("last-delivered-id").id(group.last_id);
    let read_count = group.read_count.map(|count| count as i64);
    for (name, count) in [("entries-read", read_count), ("lag", group.lag(entries))] {
        match count {
            Some(count) => reply.field(name).integer(count),
            None => reply.field(name).null(),
        }
    }
}

fn stream(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    const DEFAULT_COUNT: usize = 10;
    let now_ms = ctx.now_ms();
    let stream = ctx.read::<Stream>(args.word()?)?.ok_or(Error::NO_SUCH_KEY)?;
    let full_count_max = match args.rest() {
        [] => None,
        [full] if full.is("FULL") => Some(DEFAULT_COUNT),
        [full, option, count] if full.is("FULL") && option.is("COUNT") => match count.integer()? {
            ..0 => Some(DEFAULT_COUNT),
            0 => Some(usize::MAX),
            count => Some(count as usize),
        },
        _ => return Err(help::unknown_subcommand(args)),
    };
    reply.map(if full_count_max.is_some() { 15 } else { 16 });
    describe_counters(stream, now_ms, reply);
    let Stream { entries, groups, .. } = stream;
    if let Some(count_max) = full_count_max {
        reply.field("entries").entries(entries.ascending(Id::MIN).take(count_max));
        reply.field("groups").array(groups.iter().len());
        groups.iter().for_each(|group| describe_group(group, entries, count_max, reply));
        return Ok(());
    }
    reply.field("groups").integer(groups.iter().len());
    for (name, entry) in [("first-entry", entries.first()), ("last-entry", entries.last())] {
        match entry {
            Some(entry) => reply.field(name).entry(entry),
            None => reply.field(name).null(),
        }
    }
    Ok(())
}

fn describe_counters(Stream { entries, producers, .. }: &Stream, now_ms: i64, reply: &mut Reply) {
    reply.field("length").integer(entries.len());
    reply.field("radix-tree-keys").integer(entries.blocks().len());
    // The queue of blocks is like a tree with one root.
    reply.field("radix-tree-nodes").integer(entries.blocks().len() + 1);
    reply.field("last-generated-id").id(entries.last_id);
    reply.field("max-deleted-entry-id").id(entries.max_deleted_id);
    reply.field("entries-added").integer(entries.added_count as i64);
    reply.field("recorded-first-entry-id").id(entries.first_id());
    reply.field("idmp-duration").integer(producers.retention().seconds);
    reply.field("idmp-maxsize").integer(producers.retention().count_max);
    let (producer_count, token_count) =
        producers.iter(now_ms).fold((0, 0), |(producer_count, sum), (_, tokens)| {
            (producer_count + 1, sum + tokens.len())
        });
    reply.field("pids-tracked").integer(producer_count);
    reply.field("iids-tracked").integer(token_count);
    reply.field("iids-added").integer(producers.added_count);
    reply.field("iids-duplicates").integer(producers.duplicate_count);
}

fn describe_group(
    (name, group): (&[u8], &Group),
    entries: &Entries,
    count_max: usize,
    reply: &mut Reply,
) {
    reply.map(8);
    reply.field("name").bulk(name);
    describe_progress(group, entries, reply);
    reply.field("pel-count").integer(group.pending_count());
    reply.field("nacked-count").integer(group.released_count());
    reply.field("pending").array(group.pending_count().min(count_max));
    for (id, delivery) in group.pending(Id::MIN).take(count_max) {
        reply.array(4);
        reply.id(id);
        reply.bulk(group.owner_name(delivery));
        reply.integer(delivery.time_ms);
        reply.integer(delivery.count);
    }
    reply.field("consumers").array(group.consumers().len());
    group.consumers().for_each(|consumer| describe_consumer(consumer, group, count_max, reply));
}

fn describe_consumer(consumer: &Consumer, group: &Group, count_max: usize, reply: &mut Reply) {
    reply.map(5);
    reply.field("name").bulk(consumer.name());
    reply.field("seen-time").integer(consumer.seen_ms);
    reply.field("active-time").integer(consumer.active_ms.unwrap_or(-1));
    reply.field("pel-count").integer(consumer.pending_count());
    reply.field("pending").array(consumer.pending_count().min(count_max));
    for (id, delivery) in group.pending_of(consumer, Id::MIN).take(count_max) {
        reply.array(3);
        reply.id(id);
        reply.integer(delivery.time_ms);
        reply.integer(delivery.count);
    }
}
