use rand::{SeedableRng, rngs::SmallRng};

use super::{Family, data, runner::draw_steps};
use crate::support::{Client, Embedded, Process, Value, peer_program};

/// Ids lie in the future, so that `*` does not depend on the clock and no idempotent id lapses.
/// Entries are idle for next to no time or for very long.
pub const FAMILY: Family = Family {
    templates: &[
        "XADD <stream> 4100000000000-* <fields>",
        "!exact XADD <stream#s> 4100000000000-* <fields> ; <again> ; <again> ; <again> ; <again>",
        "XADD <stream> [NOMKSTREAM] [<references>] [<trim>] (4100000000000-*|<id>) <fields>",
        "XADD <stream> {NOMKSTREAM|<references>|<trim>|LIMIT <0..3>} (<id>|<odd-id>) <fields>",
        "!exact XADD <stream#s> 4100000000000-* a 1 ; !exact XADD <stream#s> <token> [<trim>] * a <0..2> b 1",
        "XADD <stream> {<token>|IDMP \"\" a|IDMP p \"\"|IDMPAUTO \"\"} <id> a 1",
        "XIDMPRECORD <stream> p<0..1> t<0..5> <id>",
        "XCFGSET <stream> [IDMP-MAXSIZE <0..4>] [IDMP-DURATION (0|100|500|86401)] [IDMP-MAXSIZE 3]",
        "XTRIM <stream> <trim> [<references>]",
        "XSETID <stream> <id> [ENTRIESADDED <-1..60>] [MAXDELETEDID <id>]",
        "XDEL <stream> {<id>}",
        "XDELEX <stream> [<references>] <counted-ids> [<references>]",
        "XACKDEL <stream> <group> [<references>] <counted-ids>",
        "XLEN <stream>",
        "XRANGE <stream> (-|<bound>) (+|<bound>) [COUNT <-1..5>]",
        "XREVRANGE <stream> (+|<bound>) (-|<bound>) [COUNT <-1..5>]",
        "XREAD [COUNT <-1..5>] STREAMS (<stream> <position>|<stream> <stream> <position> <position>)",
        "!multi XREAD {BLOCK <-1..1>|NOACK|CLAIM 0|GROUP g c|COUNT 1} STREAMS <stream> <position>",
        "XGROUP CREATE <stream> <group> (0|0|$|<id>) [MKSTREAM] [ENTRIESREAD <-2..9>]",
        "XGROUP CREATE <stream> <group> 0",
        "XGROUP SETID <stream> <group> (0|$|-|<id>) [ENTRIESREAD <-2..9>]",
        "XGROUP (CREATECONSUMER|CREATECONSUMER|DELCONSUMER) <stream> <group> <consumer>",
        "(XGROUP DESTROY <stream> <group>|XLEN <stream>|XLEN <stream>|DEL <stream>)",
        "XREADGROUP GROUP <group> <consumer> COUNT <1..5> STREAMS <stream> >",
        "XREADGROUP GROUP <group> <consumer> [COUNT <0..3>] [NOACK] STREAMS <stream> (>|0|<position>)",
        "!multi ~stream XREADGROUP GROUP <group> <consumer> [COUNT <0..4>] [BLOCK 0] CLAIM <idle> [NOACK] \
         STREAMS (<stream> >|<stream> <stream> > (>|0))",
        "XACK <stream> <group> {<id>}",
        "XNACK <stream> <group> (SILENT|FAIL|FATAL) [FORCE] <counted-ids> [RETRYCOUNT <-1..3>]",
        "XCLAIM <stream> <group> <consumer> <idle> {<id>} \
         [{IDLE 900000000|TIME <0..2>000|RETRYCOUNT <-1..5>|FORCE|JUSTID|LASTID <id>}]",
        "XAUTOCLAIM <stream> <group> <consumer> <idle> (0|<bound>) [COUNT <0..3>] [JUSTID]",
        "XPENDING <stream> <group>",
        "~stream XPENDING <stream> <group> [IDLE <idle>] (-|<bound>) (+|<bound>) <-1..20> [<consumer>]",
        "XINFO GROUPS <stream>",
        "~stream XINFO CONSUMERS <stream> <group>",
        "~stream XINFO STREAM <stream> [FULL [COUNT <-1..3>]]",
        "~stream XINFO STREAM <stream> FULL COUNT 0",
        "!exact CONFIG SET stream-node-max-entries (0|2|3|5|100)",
        "~type (XINFO|XGROUP) HELP",
    ],
    vocabularies: &[
        ("stream", &["s<0..1>", "s<0..1>", "s<0..1>", "s<0..1>", "<key>"]),
        ("again", &["!exact XADD <stream#s> * <fields>"]),
        ("group", &["g<0..1>"]),
        ("consumer", &["c<0..2>"]),
        ("fields", &["a <value>", "a <value>", "a <int> b <value>", "{<member> <value>}"]),
        ("id", &["4100000000000-<0..12>", "4100000000000-<0..30>", "4100000000000-<0..80>"]),
        (
            "odd-id",
            &["0", "0-0", "-", "+", "1-", "1-2-3", "*-1", "18446744073709551616-0", "+01-02"],
        ),
        ("bound", &["<id>", "\"(<id>\"", "4100000000000", "<odd-id>", "\"(<odd-id>\""]),
        ("position", &["<id>", "<id>", "0", "$", "+", ">", "<odd-id>"]),
        ("counted-ids", &["IDS 1 <id>", "IDS 3 <id> <id> <id>", "IDS <0..2> {<id>}"]),
        ("references", &["KEEPREF", "DELREF", "ACKED"]),
        (
            "trim",
            &["<threshold>", "MAXLEN ~ <0..30> [LIMIT <0..9>]", "MINID ~ <id> [LIMIT <0..9>]"],
        ),
        ("threshold", &["MAXLEN [=] <-1..40>", "MINID [=] <id>"]),
        ("token", &["IDMP p<0..1> t<0..5>", "IDMPAUTO p<0..1>"]),
        ("idle", &["0", "0", "500000000"]),
    ],
    excused: &[],
};

/// All that XINFO tells, but for the shape of Redis's tree and the fields that `like`,
/// a reply of Valkey's, lacks.
fn state(client: &mut Client, key: &str, like: Option<&Value>) -> Value {
    fn keep(value: &Value, like: &Value, ignored: &[&str]) -> Value {
        let (Value::Many(kind, items), Value::Many(_, model)) = (value, like) else {
            return value.clone();
        };
        if !matches!(items.first(), Some(Value::Blob(_, name)) if name == b"length" || name == b"name")
        {
            let kept = items
                .iter()
                .enumerate()
                .map(|(at, it)| keep(it, model.get(at).unwrap_or(it), ignored));
            return Value::Many(*kind, kept.collect());
        }
        let pairs = items.chunks(2).filter(|pair| !ignored.contains(&&*pair[0].text()));
        let kept = pairs.filter_map(|pair| {
            Some([pair[0].clone(), keep(&pair[1], like.field(&pair[0].text())?, ignored)])
        });
        Value::Many(*kind, kept.flatten().collect())
    }
    let info = client.call(&format!("XINFO STREAM {key} FULL COUNT 0"));
    match like {
        None => keep(&info, &info, &["radix-tree-nodes"]),
        // Valkey works out the lag by older rules.
        Some(like) => keep(&info, like, &["radix-tree-nodes", "lag"]),
    }
}

/// Copies a stream if there is one, and returns its type byte.
fn copy(key: &str, from: &mut Client, to: &mut Client, like: Option<&Value>) -> Option<u8> {
    let Value::Blob(_, payload) = from.call(&format!("DUMP {key}")) else { return None };
    let reply = to.call_words(&[b"RESTORE", key.as_bytes(), b"0", &payload, b"REPLACE"]);
    assert_eq!(reply.to_string(), "+OK", "{}", state(from, key, None));
    assert_eq!(state(to, key, like), state(from, key, like));
    let digest = format!("DEBUG DIGEST-VALUE {key}");
    assert_eq!(to.call(&digest), from.call(&digest));
    Some(payload[0])
}

fn run_random_commands(client: &mut Client, rng: &mut SmallRng) {
    for step in (0..15).flat_map(|_| draw_steps(&FAMILY, rng)) {
        client.call("MULTI");
        client.call_words(&step.words);
        client.call("EXEC");
    }
}

#[test]
fn dumps_go_to_and_from_redis_and_valkey() {
    let flags = "--save ''";
    let (ours, redis, valkey) =
        (Embedded::start(""), Process::redis(flags), Process::valkey(flags));
    let [ours, redis, valkey] = &mut [ours.client(), redis.client(), valkey.client()];
    let (mut rng, mut kinds) = (SmallRng::seed_from_u64(0), std::collections::BTreeSet::new());
    for round in 0..600 {
        let (from, to) =
            if round % 2 == 0 { (&mut *ours, &mut *redis) } else { (&mut *redis, &mut *ours) };
        if round % 20 == 0 {
            from.call("FLUSHALL");
        }
        run_random_commands(from, &mut rng);
        kinds.extend(["s0", "s1"].into_iter().filter_map(|key| copy(key, from, to, None)));
    }
    assert_eq!(Vec::from_iter(kinds), [15, 19, 21, 26, 27]);
    for _ in 0..100 {
        run_random_commands(valkey, &mut rng);
        let like = state(valkey, "s0", None);
        if copy("s0", valkey, ours, Some(&like)).is_some() {
            copy("s0", ours, valkey, Some(&like));
        }
    }
}

#[test]
fn both_servers_replay_our_log_to_the_same_state() {
    let flags = "--appendonly yes --auto-aof-rewrite-percentage 0";
    for seed in 0..4 {
        let mut writer = Process::cinnabar(flags);
        let (mut client, mut rng) = (writer.client(), SmallRng::seed_from_u64(seed));
        (0..60).for_each(|_| run_random_commands(&mut client, &mut rng));
        let written = data::read_all(&mut client);
        writer.restart(flags);
        assert_eq!(data::read_all(&mut writer.client()), written, "seed {seed}");
        writer.kill();
        let directory = std::mem::replace(&mut writer.directory, tempfile::tempdir().unwrap());
        let redis = Process::start_in(directory, peer_program("redis", "redis-server"), flags);
        assert_eq!(data::read_all(&mut redis.client()), written, "seed {seed}");
    }
}
