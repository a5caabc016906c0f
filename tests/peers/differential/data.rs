//! Everything that a server holds, read through ordinary commands.

use crate::support::{Client, Leeway, Value};

/// For each type, the commands that show a key's contents; the key goes after the first word.
const READERS: &[(&str, &str, Leeway)] = &[
    ("string", "GET", Leeway::None),
    ("list", "LRANGE 0 -1", Leeway::None),
    ("set", "SMEMBERS", Leeway::Order),
    ("hash", "HGETALL", Leeway::PairOrder),
    ("zset", "ZRANGE 0 -1 WITHSCORES", Leeway::None),
    ("stream", "XRANGE - +", Leeway::None),
];

/// A description of each fact, with the fact. Deadlines may differ a little between servers.
pub fn read_all(client: &mut Client) -> Vec<(String, Value)> {
    let mut facts = Vec::new();
    for db in 0..16 {
        let keys = match client.call(&format!("SELECT {db}")).text().as_str() {
            "OK" => client.call("KEYS *").relaxed(Leeway::Order),
            "ERR SELECT is not allowed in cluster mode" => Value::Many('*', Vec::new()),
            refusal => panic!("SELECT {db}: {refusal}"),
        };
        facts.push((format!("db {db}"), keys.clone()));
        for key in keys.items() {
            let mut ask = |line: &str, leeway| {
                let mut words: Vec<_> = line.split(' ').map(str::as_bytes).collect();
                words.insert(1, key.bytes());
                let reply = client.call_words(&words).relaxed(leeway);
                facts.push((format!("db {db}, key {key}: {line}"), reply.clone()));
                reply
            };
            ask("PEXPIRETIME", Leeway::None);
            let type_name = ask("TYPE", Leeway::None).text();
            let (_, line, leeway) = READERS
                .iter()
                .find(|(name, ..)| *name == type_name)
                .expect("every type has a reader");
            ask(line, *leeway);
            if type_name == "hash" {
                facts.extend(field_deadlines(client, key));
            } else if type_name == "stream" {
                facts.push((format!("key {key}: groups and counters"), stream_state(client, key)));
            }
        }
    }
    facts
}

/// Leaves out what a replay of the log need not repeat: where blocks end, and the duplicates seen.
fn stream_state(client: &mut Client, key: &Value) -> Value {
    let words = [b"XINFO", &b"STREAM"[..], key.bytes(), b"FULL", b"COUNT", b"0"];
    let info = client.call_words(&words).relaxed(Leeway::StreamTimes);
    let is_kept =
        |pair: &&[Value]| !matches!(pair[0].bytes(), b"radix-tree-keys" | b"iids-duplicates");
    Value::Many('*', info.items().chunks(2).filter(is_kept).flatten().cloned().collect())
}

fn field_deadlines(client: &mut Client, key: &Value) -> Vec<(String, Value)> {
    let fields = client.call_words(&[b"HKEYS", key.bytes()]).relaxed(Leeway::Order);
    let deadline = |field: &Value| {
        let words = [b"HPEXPIRETIME", key.bytes(), b"FIELDS", b"1", field.bytes()];
        (format!("key {key}: deadline of {field}"), client.call_words(&words))
    };
    fields.items().iter().map(deadline).collect()
}
