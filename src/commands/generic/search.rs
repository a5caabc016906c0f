//! Listing keys.

use crate::{
    commands::{
        common::scan::{self, Scan},
        prelude::*,
    },
    text::Glob,
};

pub const FAMILY: Family = Family {
    group: "generic",
    categories: &[Category::Keyspace],
    commands: &[
        Command::new("scan", -2, scan)
            .flags(&[ReadOnly])
            .tips(&["nondeterministic_output", "request_policy:special", "response_policy:special"])
            .syntax("cursor:int [MATCH pattern:pattern] [COUNT count:int] [TYPE type]")
            .about("2.8.0", "O(count) a call", "Walks the keys a few at a time."),
        Command::new("keys", 2, keys)
            .flags(&[ReadOnly])
            .categories(&[Category::Dangerous])
            .tips(&["request_policy:all_shards", "nondeterministic_output_order"])
            .syntax("pattern:pattern")
            .about(
                "1.0.0",
                "O(N) for N keys in the database",
                "Lists all keys that match a pattern.",
            ),
        Command::new("randomkey", 1, randomkey)
            .flags(&[ReadOnly])
            .tips(&[
                "request_policy:all_shards",
                "response_policy:special",
                "nondeterministic_output",
            ])
            .about("1.0.0", "O(1)", "Picks a key at random."),
    ],
};

fn scan(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (cursor, options) = (scan::cursor(args)?, Scan::parse(args)?);
    let keyspace = &ctx.engine.keyspace;
    let mut keys = Vec::with_capacity(options.count.min(1024) + 8);
    let cursor = keyspace.databases()[ctx.db].entries().scan(cursor, options.count, |entry| {
        let has_type = || options.type_name.is_none_or(|name| name.is(entry.type_name()));
        if options.matches(entry.key()) && has_type() && !keyspace.state.has_expired(entry) {
            keys.push(entry.key());
        }
    });
    scan::reply_page(reply, cursor, &keys);
    Ok(())
}

fn keys(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (pattern, keyspace) = (Glob::new(args.word()?), &ctx.engine.keyspace);
    let entries = keyspace.databases()[ctx.db].entries();
    let (deferred, mut count) = (reply.defer(), 0);
    let mut offer = |entry: &crate::keyspace::Entry| {
        if (pattern.matches_everything() || pattern.matches(entry.key()))
            && !keyspace.state.has_expired(entry)
        {
            reply.bulk(entry.key());
            count += 1;
        }
    };
    match pattern.literal() {
        Some(key) => entries.get(key).into_iter().for_each(&mut offer),
        None => entries.iter().for_each(&mut offer),
    }
    reply.finish(deferred, Reply::array, count);
    Ok(())
}

fn randomkey(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    reply.bulk_or_null(ctx.engine.keyspace.random_key(ctx.db));
    Ok(())
}
