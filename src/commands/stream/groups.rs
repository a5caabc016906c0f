//! XGROUP: creating and removing groups and consumers.

use super::{family, ids, no_such_group};
use crate::{
    commands::{common::help, prelude::*},
    keyspace::Writer,
    types::{
        Stream,
        stream::{Group, Id, Retention},
    },
};

const fn inserting(name: &'static str, arity: i32, handler: Handler) -> Command {
    Command::new(name, arity, handler)
        .flags(&[Write, DenyOom])
        .keys(const { &[Keys::at(2, &[Rw, Insert])] })
}

const fn deleting(name: &'static str, arity: i32, handler: Handler) -> Command {
    Command::new(name, arity, handler).flags(&[Write]).keys(const { &[Keys::at(2, &[Rw, Delete])] })
}

pub const FAMILY: Family = family(&[
    Command::container("xgroup").about(
        "5.0.0",
        "That of the subcommand",
        "Manages consumer groups.",
    ),
    inserting("xgroup|create", -5, create)
        .syntax("key group <id|$> [MKSTREAM] [ENTRIESREAD entries-read:int]")
        .about("5.0.0", "O(1)", "Creates a group that will read the entries after an id."),
    inserting("xgroup|createconsumer", 5, create_consumer).syntax("key group consumer").about(
        "6.2.0",
        "O(1)",
        "Adds a consumer to a group.",
    ),
    deleting("xgroup|delconsumer", 5, delete_consumer).syntax("key group consumer").about(
        "5.0.0",
        "O(N) in its pending entries",
        "Removes a consumer and what is pending for it.",
    ),
    deleting("xgroup|destroy", 4, destroy).syntax("key group").about(
        "5.0.0",
        "O(1)",
        "Removes a group.",
    ),
    Command::new("xgroup|setid", -5, set_id)
        .flags(&[Write])
        .keys(&[Keys::at(2, &[Rw, Update])])
        .syntax("key group <id|$> [ENTRIESREAD entries-read:int]")
        .about("5.0.0", "O(1)", "Sets the id after which a group goes on reading."),
    help::row("xgroup|help", "5.0.0"),
]);

pub const CREATE_CONSUMER: Event = Event::stream("xgroup-createconsumer").unwatched();

const NO_STREAM: Error = Error::new(
    "ERR The XGROUP subcommand requires the key to exist. Note that for CREATE you may want to use \
     the MKSTREAM option to create an empty stream automatically.",
);

/// Opens a stream that must have this group.
fn open<'k>(
    ctx: &'k mut Context,
    [key, group]: [&'k [u8]; 2],
    event: Event,
) -> Result<Writer<'k, Stream>> {
    let stream = ctx.write::<Stream>(key, event)?.ok_or(NO_STREAM)?;
    stream.groups.get(group).is_some().then_some(stream).ok_or_else(|| no_such_group(key, group))
}

/// Reads the options after the id: the count of entries read, and whether to make the stream.
fn read_options(args: &mut Args, may_make_stream: bool) -> Result<(Option<u64>, bool)> {
    let (mut read_count, mut makes_stream) = (None, false);
    while let Some(word) = args.optional() {
        if word.is("MKSTREAM") && may_make_stream {
            makes_stream = true;
        } else if word.is("ENTRIESREAD") && !args.is_empty() {
            read_count = match args.integer()? {
                ..-1 => return Err(Error::new("ERR value for ENTRIESREAD must be positive or -1")),
                count => u64::try_from(count).ok(),
            };
        } else {
            return Err(help::unknown_subcommand(args));
        }
    }
    Ok((read_count, makes_stream))
}

fn create(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [key, name, id] = args.words()?;
    let ((read_count, makes_stream), retention) =
        (read_options(args, true)?, Retention::of(ctx.config()));
    let open = ctx.open(key);
    let last_id = match open.get::<Stream>()? {
        None if !makes_stream => return Err(NO_STREAM),
        _ if args.request().len() > 8 => return Err(help::unknown_subcommand(args)),
        stream if id == b"$" => stream.map_or(Id::MIN, |stream| stream.entries.last_id),
        _ => ids::parse(id)?,
    };
    // Only the making of the stream concerns those who watch its key.
    let event = Event::stream("xgroup-create");
    let event = if open.exists() { event.unwatched() } else { event };
    let mut stream = open.edit_or_else(event, || Stream::new(retention))?;
    let group = Group::new(last_id, read_count.map(|count| count.min(stream.entries.added_count)));
    if !stream.groups.insert(name, group) {
        stream.count_changes(0);
        return Err(Error::new("BUSYGROUP Consumer Group name already exists"));
    }
    reply.ok();
    Ok(())
}

fn set_id(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [key, name, id] = args.words()?;
    let (read_count, _) = read_options(args, false)?;
    let mut stream = open(ctx, [key, name], Event::stream("xgroup-setid").unwatched())?;
    if args.request().len() > 7 {
        return Err(help::unknown_subcommand(args));
    }
    let last_id = if id == b"$" { stream.entries.last_id } else { ids::parse_bound(id, 0)? };
    let read_count = read_count.map(|count| count.min(stream.entries.added_count));
    stream.groups.edit(name, |group| (group.last_id, group.read_count) = (last_id, read_count));
    reply.ok();
    Ok(())
}

fn destroy(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [key, name] = args.words()?;
    let event = Event::stream("xgroup-destroy").unwatched();
    let mut stream = ctx.write::<Stream>(key, event)?.ok_or(NO_STREAM)?;
    let group = stream.groups.remove(name);
    stream.count_changes(group.is_some().into());
    drop(stream);
    reply.integer(group.is_some());
    if let Some(group) = group {
        ctx.engine.keyspace.dispose(group.heap_size(), 1, group);
    }
    // Its waiting readers get an error.
    ctx.engine.signal_key(ctx.db, key);
    Ok(())
}

fn create_consumer(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let ([key, group, name], now_ms) = (args.words()?, ctx.now_ms());
    let mut stream = open(ctx, [key, group], CREATE_CONSUMER)?;
    let is_new = stream.groups.get(group).is_some_and(|group| group.find_consumer(name).is_none());
    if is_new {
        stream.groups.edit(group, |group| group.add_consumer(name, now_ms));
    }
    reply.integer(is_new);
    Ok(())
}

fn delete_consumer(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [key, group, name] = args.words()?;
    let mut stream = open(ctx, [key, group], Event::stream("xgroup-delconsumer").unwatched())?;
    let pending_count = stream.groups.edit(group, |group| group.remove_consumer(name)).flatten();
    stream.count_changes(pending_count.is_some().into());
    reply.integer(pending_count.unwrap_or(0));
    Ok(())
}
