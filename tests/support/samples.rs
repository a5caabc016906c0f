//! Keys of every type and encoding, for tests that move data from place to place.

use super::Client;

/// Creates the keys on any server, and returns their names.
pub fn fill(client: &mut Client) -> Vec<String> {
    let each = |count: i64, item: &dyn Fn(i64) -> String| {
        (0..count).map(item).collect::<Vec<_>>().join(" ")
    };
    let integers = "0 -1 127 128 -4097 32768 -8388609 2147483648 -9223372036854775808";
    let (long, later) = ("long".repeat(30), "4100000000000 FIELDS 2 f1 f2");
    let lines = [
        "SET string:empty ''".into(),
        "SET string:integer -70000".into(),
        "SET string:padded 007".into(),
        format!("SET string:compressed {long}"),
        "SETBIT string:sparse 3000000 1".into(),
        "PFADD string:hyperloglog a b c".into(),
        format!("RPUSH list:small a '' {integers} {long}"),
        format!("RPUSH list:large {} {}", each(3000, &|n| format!("element{n}")), long.repeat(200)),
        format!("RPUSH list:lone-empty {0} '' {0} {integers}", long.repeat(200)),
        format!("SADD set:integers {integers}"),
        "SADD set:words b a 3".into(),
        "SADD set:mixed 3 a 1".into(),
        format!("SADD set:large {}", each(600, &|n| format!("m{n} {n}"))),
        "ZADD zset:small -inf a 0 b 0.1 c 1e18 d 4503599627370497 7 inf e".into(),
        format!("ZADD zset:large -0 z {}", each(300, &|n| format!("{}.5 m{n}", n % 7))),
        format!("HSET hash:small b 1 a '' {integers} x"),
        format!("HSET hash:large {}", each(600, &|n| format!("f{n} {n}"))),
        "HSET hash:timed f0 a f1 b f2 c".into(),
        format!("HPEXPIREAT hash:timed {later}"),
        format!("HSET hash:timed-large f0 a f1 {long} f2 c f3 d"),
        format!("HPEXPIREAT hash:timed-large {later}"),
        "HPEXPIREAT hash:timed-large 4200000000000 FIELDS 1 f3".into(),
        "XADD stream:read 1-1 a 1".into(),
        format!("XADD stream:read 2-0 a 2 b {long}"),
        "XGROUP CREATE stream:read group 0".into(),
    ];
    let mut keys = Vec::new();
    for line in lines {
        assert!(!client.call(&line).is_error(), "{line}");
        keys.extend(line.split(' ').find(|word| word.contains(':')).map(String::from));
    }
    client.call("XREADGROUP GROUP group reader COUNT 1 STREAMS stream:read >");
    keys.dedup();
    keys
}

/// Everything that a client can tell of a key's value, in words that any server would use.
pub fn describe(client: &mut Client, key: &str) -> String {
    let encoding = client.call(&format!("OBJECT ENCODING {key}")).text();
    let order = if encoding == "hashtable" { super::Leeway::Order } else { super::Leeway::None };
    let requests = match &*client.call(&format!("TYPE {key}")).text() {
        "string" => vec![format!("GET {key}")],
        "list" => vec![format!("LRANGE {key} 0 -1")],
        "set" => vec![format!("SMEMBERS {key}")],
        "zset" => vec![format!("ZRANGE {key} 0 -1 WITHSCORES")],
        "hash" => {
            vec![format!("HGETALL {key}"), format!("HPEXPIRETIME {key} FIELDS 4 f0 f1 f2 f3")]
        }
        "stream" => vec![format!("XRANGE {key} - +"), format!("XPENDING {key} group")],
        other => panic!("{key} is of type {other}"),
    };
    requests.iter().map(|request| client.call(request).relaxed(order).to_string()).collect()
}

/// Takes the key from one server to another with DUMP and RESTORE.
#[track_caller]
pub fn carry(from: &mut Client, to: &mut Client, key: &str) {
    let payload = from.call(&format!("DUMP {key}"));
    let reply = to.call_words(&[b"RESTORE", key.as_bytes(), b"0", payload.bytes(), b"REPLACE"]);
    assert_eq!(reply.to_string(), "+OK", "{key}");
}
