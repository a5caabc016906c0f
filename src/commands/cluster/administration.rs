//! The subcommands that join nodes and move slots between them. One node refuses them all.

use super::require_cluster;
use crate::commands::prelude::*;

const CHANGES: &[Flag] = &[Admin, Stale, NoAsyncLoading];

const fn refused(name: &'static str, arity: i32, since: &'static str) -> Command {
    Command::new(name, arity, refuse).about(since, "O(1)", "Refused: it is for several nodes.")
}

const fn change(name: &'static str, arity: i32, since: &'static str) -> Command {
    refused(name, arity, since).flags(CHANGES)
}

pub const FAMILY: Family = Family {
    group: "cluster",
    categories: &[],
    commands: &[
        change("cluster|addslots", -3, "3.0.0").syntax("slot:int..."),
        change("cluster|addslotsrange", -4, "7.0.0").syntax("<start-slot:int end-slot:int>..."),
        change("cluster|bumpepoch", 2, "3.0.0").tips(&["nondeterministic_output"]),
        change("cluster|delslots", -3, "3.0.0").syntax("slot:int..."),
        change("cluster|delslotsrange", -4, "7.0.0").syntax("<start-slot:int end-slot:int>..."),
        change("cluster|failover", -2, "3.0.0").syntax("[FORCE|TAKEOVER]"),
        change("cluster|flushslots", 2, "3.0.0"),
        change("cluster|forget", 3, "3.0.0").syntax("node-id"),
        change("cluster|meet", -4, "3.0.0").syntax("ip port:int [cluster-bus-port:int]"),
        change("cluster|migration", -4, "8.4.0").syntax("action argument..."),
        change("cluster|replicate", 3, "3.0.0").syntax("node-id"),
        refused("cluster|reset", -2, "3.0.0")
            .flags(&[Admin, NoScript, Stale])
            .syntax("[HARD|SOFT]"),
        change("cluster|saveconfig", 2, "3.0.0"),
        change("cluster|set-config-epoch", 3, "3.0.0").syntax("config-epoch:int"),
        change("cluster|setslot", -4, "3.0.0")
            .syntax("slot:int <IMPORTING node-id|MIGRATING node-id|NODE node-id|STABLE>"),
        change("cluster|syncslots", -3, "8.4.0")
            .tips(&["nondeterministic_output"])
            .syntax("action [argument...]"),
    ],
};

fn refuse(ctx: &mut Context, args: &mut Args, _: &mut Reply) -> Result {
    require_cluster(ctx)?;
    let name = args.command().name.replace('|', " ").to_uppercase();
    Err(format!(
        "ERR {name} is not supported: with cluster-enabled single, this one node always owns every slot"
    )
    .into())
}
