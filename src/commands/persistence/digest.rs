//! DEBUG DIGEST and DIGEST-VALUE: fingerprints of data, equal to Redis's for equal data.

use crate::{
    commands::{common::help, prelude::*},
    keyspace::{Detail, Entry},
};

pub fn of_everything(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    args.finish().map_err(|_| help::unknown_subcommand(args))?;
    reply.status(hex::encode(ctx.engine.keyspace.digest(Detail::AsInRedis)));
    Ok(())
}

pub fn of_values(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let entries = ctx.engine.keyspace.databases()[ctx.db].entries();
    reply.array(args.len());
    for key in args.rest() {
        reply.status(hex::encode(entries.get(key).map(Entry::digest).unwrap_or_default()));
    }
    Ok(())
}
