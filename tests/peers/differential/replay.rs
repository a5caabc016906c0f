//! After a run, its log must rebuild the same data, on Cinnabar and on Redis.

use tempfile::TempDir;

use super::{data, runner::are_near};
use crate::support::{Client, Process, Value, copy_tree};

const LOG_ONLY: &str = "--save '' --appendonly yes --appendfsync no";

/// With `rewrites`, the log is rewritten several times in a run, and so tests the snapshots too.
pub fn start_logging(rewrites: bool, flags: &str) -> Process {
    let size_min = if rewrites { "10kb" } else { "1gb" };
    Process::cinnabar(&format!("{LOG_ONLY} --auto-aof-rewrite-min-size {size_min} {flags}"))
}

pub fn check(mut ours: Process, seed: u64) {
    let (wanted, flags) = (facts(ours.client()), encoding_flags(ours.client()));
    ours.kill();
    let copy = TempDir::new().unwrap();
    copy_tree(ours.directory.path(), copy.path());
    ours.restart(&format!("{LOG_ONLY} {flags}"));
    let redis = Process::redis_in(copy, &format!("{LOG_ONLY} {flags}"));
    for (name, client) in [("Cinnabar", ours.client()), ("Redis", redis.client())] {
        for ((fact, got), (_, wanted)) in facts(client).iter().zip(&wanted) {
            // A group that counts more entries read than added is set back by Redis's own log too.
            let has_overcounted = || wanted.to_string().contains("\"lag\" :-");
            assert!(
                are_near(got, wanted) || has_overcounted(),
                "SEED={seed}, log replayed on {name}, {fact}\nreplayed: {got}\noriginal: {wanted}"
            );
        }
    }
}

/// Some results depend on the encoding, in Redis too.
fn encoding_flags(mut client: Client) -> String {
    let settings =
        client.call("CONFIG GET *-max-listpack-* set-max-intset-entries hll-* stream-node-*");
    let flag = |pair: &[Value]| format!("--{} {} ", pair[0].text(), pair[1].text());
    settings.items().chunks(2).map(flag).collect()
}

fn facts(mut client: Client) -> Vec<(String, Value)> {
    let mut facts = data::read_all(&mut client);
    // A sorted set that is small enough is loaded packed, where zero has no sign.
    for (_, members) in facts.iter_mut().filter(|(fact, _)| fact.ends_with("WITHSCORES")) {
        if let Value::Many(_, items) = members {
            let scores = items.iter_mut().skip(1).step_by(2).filter(|score| score.bytes() == b"-0");
            scores.for_each(|score| *score = Value::Blob('$', b"0".into()));
        }
    }
    let libraries = client.call("FUNCTION LIST WITHCODE");
    let code = libraries.items().iter().filter_map(|library| library.field("library_code"));
    let code = Value::Many('*', code.cloned().collect()).relaxed(crate::support::Leeway::Order);
    facts.push(("functions".into(), code));
    facts
}
