//! CLUSTER and its companions, for a cluster whose only node is this server.

mod administration;
mod slots;
mod topology;

use super::{common::help, prelude::*};

pub const FAMILIES: &[&Family] =
    &[&FAMILY, &topology::FAMILY, &slots::FAMILY, &administration::FAMILY];

const FAMILY: Family = Family {
    group: "cluster",
    categories: &[],
    commands: &[
        Command::container("cluster").about(
            "3.0.0",
            "That of the subcommand",
            "Describes the cluster that `cluster-enabled single` makes.",
        ),
        Command { handler: Some(list_subcommands), ..help::row("cluster|help", "5.0.0") },
        Command::new("asking", 1, asking).flags(&[Fast]).categories(&[Category::Connection]).about(
            "3.0.0",
            "O(1)",
            "Follows an ASK redirection, which one node never sends.",
        ),
        Command::new("readonly", 1, |ctx, _, reply| accept_replicas(true, ctx, reply))
            .flags(&[Loading, Stale, Fast])
            .categories(&[Category::Connection])
            .about("3.0.0", "O(1)", "Says that the connection would read from a replica."),
        Command::new("readwrite", 1, |ctx, _, reply| accept_replicas(false, ctx, reply))
            .flags(&[Loading, Stale, Fast])
            .categories(&[Category::Connection])
            .about("3.0.0", "O(1)", "Undoes READONLY."),
    ],
};

/// Clients tell a standalone server by this text.
fn require_cluster(ctx: &Context) -> Result {
    match ctx.config().cluster_enabled {
        true => Ok(()),
        false => Err(Error::new("ERR This instance has cluster support disabled")),
    }
}

fn list_subcommands(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    require_cluster(ctx)?;
    help::help(ctx, args, reply)
}

fn asking(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    require_cluster(ctx)?;
    reply.ok();
    Ok(())
}

fn accept_replicas(accepts: bool, ctx: &mut Context, reply: &mut Reply) -> Result {
    require_cluster(ctx)?;
    ctx.caller().accepts_replicas = accepts;
    reply.ok();
    Ok(())
}
