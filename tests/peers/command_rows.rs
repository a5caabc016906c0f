//! The command table, held against Redis's own.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::{Client, Embedded, Process, Value};

/// Commands and subcommands by name, as COMMAND INFO gives them but without prose or children.
fn rows(mut client: Client) -> BTreeMap<String, Vec<Value>> {
    let commands = client.call("COMMAND");
    let all = commands
        .items()
        .iter()
        .flat_map(|command| command.items()[9].items().iter().chain([command]));
    let without_notes =
        |spec: &Value| Value::Many('*', spec.items()[spec.items().len() - 6..].into());
    let row = |command: &Value| {
        let mut fields = command.items()[..8].to_vec();
        fields.extend(command.items()[8].items().iter().map(without_notes));
        (fields[0].text(), fields)
    };
    all.map(row).collect()
}

#[test]
fn rows_say_what_redis_says() {
    let (ours, redis) = (Embedded::start(""), Process::redis("--save ''"));
    let (ours, redis) = (rows(ours.client()), rows(redis.client()));
    // This build of Redis has no Bloom module.
    let shared = ours.iter().filter(|(name, _)| !name.starts_with("bf."));
    let wrong = shared.filter(|(name, row)| redis.get(*name) != Some(row));
    let wrong: Vec<_> = wrong
        .map(|(name, row)| {
            format!("Cinnabar: {row:?}\nRedis:    {:?}", redis.get(name).unwrap_or(&Vec::new()))
        })
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Arrays, vector sets, and the one command of multi-node clusters that is no part of CLUSTER.
fn is_left_out(name: &str, row: &[Value]) -> bool {
    let is_of = |category: &str| row[6].items().iter().any(|each| each.text() == category);
    is_of("@array") || name.starts_with('V') || name == "trimslots"
}

#[test]
fn no_command_of_redis_is_missing() {
    let (ours, redis) = (Embedded::start(""), Process::redis("--save ''"));
    let listed = |mut client: Client| -> BTreeSet<_> {
        client.call("COMMAND LIST").items().iter().map(Value::text).collect()
    };
    let (our_names, redis_names) = (listed(ours.client()), listed(redis.client()));
    let mut left_out = rows(redis.client());
    left_out.retain(|name, row| is_left_out(name, row));
    assert!(redis_names.contains("client|list"));
    assert_eq!(Vec::from_iter(redis_names.difference(&our_names)), Vec::from_iter(left_out.keys()));
    // Rules that were written for Redis may name them.
    for name in left_out.keys() {
        ours.client().expect(&format!("ACL SETUSER someone -{name}"), "+OK");
    }
}

/// The differential test shows that every other command answers as Redis's does, or says which
/// tests do.
#[test]
fn only_modules_and_several_nodes_are_refused() {
    const OF_SEVERAL_NODES: &str = "addslots addslotsrange bumpepoch delslots delslotsrange \
        failover flushslots forget meet migration replicate reset saveconfig set-config-epoch \
        setslot syncslots";
    let mut expected: BTreeSet<_> =
        OF_SEVERAL_NODES.split(' ').map(|name| format!("cluster|{name}")).collect();
    expected.extend(["module|load", "module|loadex", "module|unload"].map(String::from));

    let server = Process::cinnabar("--cluster-enabled single");
    let mut refused = rows(server.client());
    // These would stop the server, or have it connect to another.
    refused.retain(|name, _| !["shutdown", "migrate", "replicaof", "slaveof"].contains(&&**name));
    refused.retain(|name, row| {
        let mut words: Vec<_> = name.split('|').collect();
        words.resize(row[1].integer().unsigned_abs() as usize, "0");
        let mut client = server.client();
        // In a transaction nothing blocks.
        client.call("MULTI");
        let mut reply = client.call_words(&words);
        if reply.to_string() == "+QUEUED" {
            reply = client.call("EXEC");
        }
        let reply = reply.to_string();
        let refusals = ["is not supported", "command not allowed. ", "Cinnabar has no"];
        reply.contains("-ERR") && refusals.iter().any(|refusal| reply.contains(refusal))
    });
    assert_eq!(BTreeSet::from_iter(refused.into_keys()), expected);
}
