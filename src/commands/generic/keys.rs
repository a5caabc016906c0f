//! Finding, removing, renaming, moving and copying keys.

use crate::{
    commands::prelude::*,
    keyspace::{Entry, Expiry},
};

const SUMMED_OVER_SHARDS: &[&str] = &["request_policy:multi_shard", "response_policy:agg_sum"];
const SAME_KEY: Error = Error::new("ERR source and destination objects are the same");

pub const FAMILY: Family = Family {
    group: "generic",
    categories: &[Category::Keyspace],
    commands: &[
        Command::new("del", -2, del)
            .flags(&[Write])
            .keys(&[Keys::from(1, &[Rm, Delete])])
            .tips(SUMMED_OVER_SHARDS)
            .syntax("key...")
            .about(
                "1.0.0",
                "O(1) a key; large values are freed in the background",
                "Removes keys.",
            ),
        Command::new("unlink", -2, del)
            .flags(&[Write, Fast])
            .keys(&[Keys::from(1, &[Rm, Delete])])
            .tips(SUMMED_OVER_SHARDS)
            .syntax("key...")
            .about("4.0.0", "O(1) a key", "Removes keys, as DEL does."),
        Command::new("exists", -2, exists)
            .flags(&[ReadOnly, Fast])
            .keys(&[Keys::from(1, &[Ro])])
            .tips(SUMMED_OVER_SHARDS)
            .syntax("key...")
            .about("1.0.0", "O(1) a key", "Counts how many of the keys exist."),
        Command::new("touch", -2, touch)
            .flags(&[ReadOnly, Fast])
            .keys(&[Keys::from(1, &[Ro])])
            .tips(SUMMED_OVER_SHARDS)
            .syntax("key...")
            .about("3.2.1", "O(1) a key", "Marks keys as just used, and counts those that exist."),
        Command::new("type", 2, type_name)
            .flags(&[ReadOnly, Fast])
            .keys(&[Keys::at(1, &[Ro])])
            .syntax("key")
            .about("1.0.0", "O(1)", "Names the type of a key's value."),
        Command::new("rename", 3, rename)
            .flags(&[Write])
            .keys(&[Keys::at(1, &[Rw, Access, Delete]), Keys::at(2, &[Ow, Update])])
            .syntax("key newkey:key")
            .about("1.0.0", "O(1)", "Gives a key another name, replacing any key of that name."),
        Command::new("renamenx", 3, renamenx)
            .flags(&[Write, Fast])
            .keys(&[Keys::at(1, &[Rw, Access, Delete]), Keys::at(2, &[Ow, Insert])])
            .syntax("key newkey:key")
            .about("1.0.0", "O(1)", "Gives a key another name, if that name is free."),
        Command::new("move", 3, move_key)
            .flags(&[Write, Fast])
            .keys(&[Keys::at(1, &[Rw, Access, Update])])
            .syntax("key db:int")
            .about("1.0.0", "O(1)", "Moves a key to another database, if its name is free there."),
        Command::new("copy", -3, copy)
            .flags(&[Write, DenyOom])
            .keys(&[Keys::at(1, &[Ro, Access]), Keys::at(2, &[Ow, Update])])
            .syntax("source:key destination:key [DB destination-db:int] [REPLACE]")
            .about(
                "6.2.0",
                "O(N) for N members",
                "Copies a key's value and deadline to another key.",
            ),
    ],
};

fn count_keys(
    ctx: &mut Context,
    args: &mut Args,
    reply: &mut Reply,
    counts: impl Fn(&mut Context, &[u8]) -> bool,
) -> Result {
    let mut count = 0;
    ctx.for_each_key(args.rest(), |key| key, |ctx, key| count += usize::from(counts(ctx, key)));
    reply.integer(count);
    Ok(())
}

fn del(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    count_keys(ctx, args, reply, |ctx, key| ctx.open(key).remove(Event::DEL))
}

fn exists(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    count_keys(ctx, args, reply, |ctx, key| ctx.inspect(key).is_some())
}

fn touch(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    // TOUCH works even under CLIENT NO-TOUCH.
    let was_suspended = std::mem::take(&mut ctx.engine.keyspace.state.access.is_suspended);
    let outcome = count_keys(ctx, args, reply, |ctx, key| ctx.entry(key).is_some());
    ctx.engine.keyspace.state.access.is_suspended = was_suspended;
    outcome
}

fn type_name(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply.status(ctx.inspect(args.word()?).map_or("none", Entry::type_name));
    Ok(())
}

fn rename(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    rename_key(ctx, args, true)?;
    reply.ok();
    Ok(())
}

fn renamenx(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply.integer(rename_key(ctx, args, false)?);
    Ok(())
}

fn rename_key(ctx: &mut Context, args: &mut Args, may_replace: bool) -> Result<bool> {
    let [old, new] = args.words()?;
    if !ctx.open(old).exists() {
        return Err(Error::NO_SUCH_KEY);
    }
    if old == new || (ctx.open(new).exists() && !may_replace) {
        return Ok(false);
    }
    Ok(relocate(ctx, old, (ctx.db, new), ["rename_from", "rename_to"]))
}

fn move_key(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    ctx.refuse_in_cluster("MOVE")?;
    let (key, db) = (args.word()?, database(ctx, args)?);
    if db == ctx.db {
        return Err(SAME_KEY);
    }
    let is_possible = ctx.open(key).exists() && !ctx.engine.keyspace.open(db, key).exists();
    reply.integer(is_possible && relocate(ctx, key, (db, key), ["move_from", "move_to"]));
    Ok(())
}

fn relocate(
    ctx: &mut Context,
    key: &[u8],
    (db, new_key): (usize, &[u8]),
    [left, arrived]: [&'static str; 2],
) -> bool {
    ctx.engine.keyspace.open(db, new_key).announce(Event::NEW);
    let Some(entry) = ctx.open(key).take(Event::generic(left)) else { return false };
    let expiry = Expiry::from(entry.deadline_ms());
    ctx.engine.keyspace.open(db, new_key).adopt(entry, expiry, Event::generic(arrived));
    true
}

fn copy(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [source, destination] = args.words()?;
    let (mut db, mut may_replace) = (ctx.db, false);
    while !args.is_empty() {
        match args.choice(&[("REPLACE", true), ("DB", false)]).ok_or(Error::SYNTAX)? {
            true => may_replace = true,
            false => db = database(ctx, args)?,
        }
    }
    if (db, destination) == (ctx.db, source) {
        return Err(SAME_KEY);
    }
    let is_possible = ctx.entry(source).is_some()
        && (!ctx.engine.keyspace.open(db, destination).exists() || may_replace);
    if let Some(original) = ctx.engine.keyspace.peek(ctx.db, source).filter(|_| is_possible) {
        let (entry, expiry) = (original.duplicate(destination), original.deadline_ms().into());
        ctx.engine.keyspace.open(db, destination).insert(entry, expiry, Event::generic("copy_to"));
    }
    reply.integer(is_possible);
    Ok(())
}

fn database(ctx: &Context, args: &mut Args) -> Result<usize> {
    ctx.database_index(args.integer_between(i32::MIN.into()..=i32::MAX.into())?)
}
