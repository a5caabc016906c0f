//! OBJECT: how a key is stored and used.

use crate::{
    commands::{common::help, prelude::*},
    keyspace::{Entry, State},
};

const fn subcommand(name: &'static str, handler: Handler) -> Command {
    let command =
        Command::new(name, 3, handler).flags(&[ReadOnly]).keys(const { &[Keys::at(2, &[Ro])] });
    command.tips(&["nondeterministic_output"]).syntax("key")
}

pub const FAMILY: Family = Family {
    group: "generic",
    categories: &[Category::Keyspace],
    commands: &[
        Command::container("object").about(
            "2.2.3",
            "That of the subcommand",
            "Tells how a key is stored and used.",
        ),
        subcommand("object|encoding", encoding).about(
            "2.2.3",
            "O(1)",
            "Names the encoding of a key's value.",
        ),
        subcommand("object|freq", freq).about(
            "4.0.0",
            "O(1)",
            "Tells how often a key is used, on a logarithmic scale.",
        ),
        subcommand("object|idletime", idletime).about(
            "2.2.3",
            "O(1)",
            "Tells how many seconds ago a key was used.",
        ),
        subcommand("object|refcount", refcount).about(
            "2.2.3",
            "O(1)",
            "Replies 1 for a key that exists.",
        ),
        help::row("object|help", "6.2.0"),
    ],
};

const AFTER_A_SWITCH: &[u8] =
    b" Please note that when switching between policies at runtime LRU and LFU data will take some time to adjust.";

fn encoding(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply.bulk_or_null(
        ctx.engine.keyspace.inspect_quietly(ctx.db, args.word()?).map(Entry::encoding),
    );
    Ok(())
}

fn freq(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    measure(ctx, args, reply, |state, entry| match state.access.counts_frequency {
        true => Ok(state.frequency(entry).into()),
        false => Err(Error::joined(&[
            b"ERR An LFU maxmemory policy is not selected, access frequency not tracked.",
            AFTER_A_SWITCH,
        ])),
    })
}

fn idletime(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    measure(ctx, args, reply, |state, entry| match state.access.counts_frequency {
        true => Err(Error::joined(&[
            b"ERR An LFU maxmemory policy is selected, idle time not tracked.",
            AFTER_A_SWITCH,
        ])),
        false => Ok(state.idle_seconds(entry)),
    })
}

/// No two keys ever share an entry.
fn refcount(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    measure(ctx, args, reply, |_, _| Ok(1))
}

fn measure(
    ctx: &mut Context,
    args: &mut Args,
    reply: &mut Reply,
    figure: fn(&State, &Entry) -> Result<u32>,
) -> Result {
    let key = args.word()?;
    let exists = ctx.engine.keyspace.inspect_quietly(ctx.db, key).is_some();
    let keyspace = &ctx.engine.keyspace;
    match keyspace.databases()[ctx.db].entries().get(key).filter(|_| exists) {
        Some(entry) => reply.integer(figure(&keyspace.state, entry)?),
        None => reply.null(),
    }
    Ok(())
}
