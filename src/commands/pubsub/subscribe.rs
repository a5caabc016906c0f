//! Subscribing and unsubscribing. These commands have no reply: each name gets a confirmation.

use crate::{
    commands::prelude::*,
    engine::{ReplyMode, Topic},
};

const LEAVES: &[Flag] = &[PubSub, NoScript, Loading, Stale, AllowSubscribed];
const JOINS: &[Flag] = &[PubSub, NoScript, Loading, Stale, AllowSubscribed, DenyOom];
const SHARD_CHANNELS: &[Keys] = &[Keys::from(1, &[NotKey])];

pub const FAMILY: Family = Family {
    group: "pubsub",
    categories: &[],
    commands: &[
        Command::new("subscribe", -2, |ctx, args, reply| {
            subscribe(Topic::Channel, ctx, args, reply)
        })
        .flags(JOINS)
        .syntax("channel...")
        .about("2.0.0", "O(1) a channel", "Listens for messages on channels."),
        Command::new("psubscribe", -2, |ctx, args, reply| {
            subscribe(Topic::Pattern, ctx, args, reply)
        })
        .flags(JOINS)
        .syntax("pattern:pattern...")
        .about(
            "2.0.0",
            "O(1) a pattern",
            "Listens on all channels that match the patterns.",
        ),
        Command::new("ssubscribe", -2, |ctx, args, reply| {
            subscribe(Topic::ShardChannel, ctx, args, reply)
        })
        .flags(JOINS)
        .keys(SHARD_CHANNELS)
        .syntax("shardchannel...")
        .about("7.0.0", "O(1) a channel", "Listens for messages on shard channels."),
        Command::new("unsubscribe", -1, |ctx, args, reply| {
            unsubscribe(Topic::Channel, ctx, args, reply)
        })
        .flags(LEAVES)
        .syntax("[channel...]")
        .about("2.0.0", "O(1) a channel", "Stops listening on some channels, or on all."),
        Command::new("punsubscribe", -1, |ctx, args, reply| {
            unsubscribe(Topic::Pattern, ctx, args, reply)
        })
        .flags(LEAVES)
        .syntax("[pattern:pattern...]")
        .about(
            "2.0.0",
            "O(1) a pattern",
            "Stops listening for some patterns, or for all.",
        ),
        Command::new("sunsubscribe", -1, |ctx, args, reply| {
            unsubscribe(Topic::ShardChannel, ctx, args, reply)
        })
        .flags(LEAVES)
        .keys(SHARD_CHANNELS)
        .syntax("[shardchannel...]")
        .about(
            "7.0.0",
            "O(1) a channel",
            "Stops listening on some shard channels, or on all.",
        ),
    ],
};

fn subscribe(topic: Topic, ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    if topic == Topic::ShardChannel && ctx.origin != crate::engine::Origin::Client {
        return Err(Error::new("ERR SSUBSCRIBE isn't allowed for a DENY BLOCKING client"));
    }
    for name in args.rest() {
        ctx.engine.subscribe(ctx.client, topic, name);
        confirm(topic, Some(name), ctx, args, reply);
    }
    Ok(())
}

fn unsubscribe(topic: Topic, ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let names: Vec<_> = match args.rest() {
        [] => ctx.caller().subscriptions(topic).cloned().collect(),
        given => given.iter().map(|name| (*name).into()).collect(),
    };
    for name in &names {
        ctx.engine.unsubscribe(ctx.client, topic, name);
        confirm(topic, Some(name), ctx, args, reply);
    }
    if names.is_empty() {
        confirm(topic, None, ctx, args, reply);
    }
    Ok(())
}

fn confirm(topic: Topic, name: Option<&[u8]>, ctx: &mut Context, args: &Args, reply: &mut Reply) {
    let client = ctx.caller();
    let count = match topic {
        Topic::ShardChannel => client.subscription_count(topic),
        _ => client.subscription_count(Topic::Channel) + client.subscription_count(Topic::Pattern),
    };
    // CLIENT REPLY silences replies, but never what is pushed.
    let output = if client.reply_mode == ReplyMode::On { reply } else { &mut client.output };
    output.push(3);
    output.bulk(args.command().name);
    output.bulk_or_null(name);
    output.integer(count);
}
