//! Publishing, and asking who would hear it.

use crate::{
    commands::{common::help, prelude::*},
    engine::Topic,
    text::Glob,
};

const ASKS: &[Flag] = &[PubSub, Loading, Stale];
const PUBLISHES: &[Flag] = &[PubSub, Loading, Stale, Fast, MayReplicate];

pub const FAMILY: Family = Family {
    group: "pubsub",
    categories: &[],
    commands: &[
        Command::new("publish", 3, |ctx, args, reply| publish(Topic::Channel, ctx, args, reply))
            .flags(PUBLISHES)
            .syntax("channel message")
            .about(
                "2.0.0",
                "O(N+M) for N receivers and M patterns that start as the channel does",
                "Sends a message to a channel's subscribers, and counts them.",
            ),
        Command::new("spublish", 3, |ctx, args, reply| {
            publish(Topic::ShardChannel, ctx, args, reply)
        })
        .flags(PUBLISHES)
        .keys(&[Keys::at(1, &[NotKey])])
        .syntax("shardchannel message")
        .about(
            "7.0.0",
            "O(N) for N receivers",
            "Sends a message to a shard channel's subscribers, and counts them.",
        ),
        Command::container("pubsub").about(
            "2.8.0",
            "That of the subcommand",
            "Reports on subscriptions.",
        ),
        Command::new("pubsub|channels", -2, |ctx, args, reply| {
            channels(Topic::Channel, ctx, args, reply)
        })
        .flags(ASKS)
        .syntax("[pattern:pattern]")
        .about(
            "2.8.0",
            "O(N) for N channels",
            "Lists the channels that have subscribers.",
        ),
        Command::new("pubsub|shardchannels", -2, |ctx, args, reply| {
            channels(Topic::ShardChannel, ctx, args, reply)
        })
        .flags(ASKS)
        .syntax("[pattern:pattern]")
        .about(
            "7.0.0",
            "O(N) for N shard channels",
            "Lists the shard channels that have subscribers.",
        ),
        Command::new("pubsub|numsub", -2, |ctx, args, reply| {
            numsub(Topic::Channel, ctx, args, reply)
        })
        .flags(ASKS)
        .syntax("[channel...]")
        .about("2.8.0", "O(1) a channel", "Counts each channel's subscribers."),
        Command::new("pubsub|shardnumsub", -2, |ctx, args, reply| {
            numsub(Topic::ShardChannel, ctx, args, reply)
        })
        .flags(ASKS)
        .syntax("[shardchannel...]")
        .about("7.0.0", "O(1) a channel", "Counts each shard channel's subscribers."),
        Command::new("pubsub|numpat", 2, numpat).flags(ASKS).about(
            "2.8.0",
            "O(1)",
            "Counts the patterns that have subscribers.",
        ),
        help::row("pubsub|help", "6.2.0"),
    ],
};

fn publish(topic: Topic, ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [channel, message] = args.words()?;
    reply.integer(ctx.engine.publish(topic, channel, message));
    ctx.tell_replicas(args.request());
    Ok(())
}

fn channels(topic: Topic, ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let glob = args.optional().map(Glob::new);
    args.finish().map_err(|_| help::unknown_subcommand(args))?;
    let names = ctx.engine.pubsub.names(topic);
    reply
        .bulks(names.filter(|name| glob.is_none_or(|glob| glob.matches(name))).collect::<Vec<_>>());
    Ok(())
}

fn numsub(topic: Topic, ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply.array(2 * args.len());
    for name in args.rest() {
        reply.bulk(name);
        reply.integer(ctx.engine.pubsub.subscriber_count(topic, name));
    }
    Ok(())
}

fn numpat(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    reply.integer(ctx.engine.pubsub.names(Topic::Pattern).len());
    Ok(())
}
