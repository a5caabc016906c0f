//! After a run, its log must rebuild the same data, on Cinnabar and on Redis.

use std::path::Path;

use tempfile::TempDir;

use super::{data, runner::are_near};
use crate::support::{Client, Embedded, Process, Value, copy_tree};

const LOG_ONLY: &str = "--save '' --appendonly yes --appendfsync no";

/// With `rewrites`, the log is rewritten several times in a run, and so tests the snapshots too.
pub fn start_logging(directory: &Path, rewrites: bool, flags: &str) -> Embedded {
    let size_min = if rewrites { "10kb" } else { "1gb" };
    let directory = directory.display();
    Embedded::start(&format!(
        "{LOG_ONLY} --dir '{directory}' --auto-aof-rewrite-min-size {size_min} {flags}"
    ))
}

pub fn check(original: Embedded, directory: &Path, seed: u64) {
    let wanted = facts(original.client());
    drop(original);
    let copy = TempDir::new().unwrap();
    copy_tree(directory, copy.path());
    let (ours, redis) = (start_logging(directory, false, ""), Process::redis_in(copy, LOG_ONLY));
    for (name, client) in [("Cinnabar", ours.client()), ("Redis", redis.client())] {
        for ((fact, got), (_, wanted)) in facts(client).iter().zip(&wanted) {
            assert!(
                are_near(got, wanted),
                "SEED={seed}, log replayed on {name}, {fact}\nreplayed: {got}\noriginal: {wanted}"
            );
        }
    }
}

fn facts(mut client: Client) -> Vec<(String, Value)> {
    let mut facts = data::read_all(&mut client);
    facts.push(("digest".into(), client.call("DEBUG DIGEST")));
    let libraries = client.call("FUNCTION LIST WITHCODE");
    let code = libraries.items().iter().filter_map(|library| library.field("library_code"));
    let code = Value::Many('*', code.cloned().collect()).relaxed(crate::support::Leeway::Order);
    facts.push(("functions".into(), code));
    facts
}
