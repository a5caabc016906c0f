//! The command table, held against Redis's own.

use std::collections::BTreeMap;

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
