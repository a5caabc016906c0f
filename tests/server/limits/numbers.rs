//! Huge offsets and counts, and patterns with many wildcards.

use super::Capped;

/// With the small encodings, and with the large ones.
fn servers_with_data() -> [Capped; 2] {
    let large = "--hash-max-listpack-entries 0 --zset-max-listpack-entries 0 \
                 --set-max-listpack-entries 0 --list-max-listpack-size 1";
    ["", large].map(|flags| {
        let mut capped = Capped::start(flags);
        capped.client.call_each(&[
            "SET string abc",
            "RPUSH list 1 2 3",
            "SADD set a b c",
            "HSET hash a 1 b 2 c 3",
            "ZADD zset 1 a 2 b 3 c",
            "GEOADD geo 1 1 a 2 2 b 3 3 c",
            "XADD stream 1 f v",
            "XADD stream 2 f v",
            "XADD stream 3 f v",
            "XGROUP CREATE stream group 0",
            "SETRANGE long 20000 x",
        ]);
        capped
    })
}

#[test]
fn what_is_past_a_limit_is_refused() {
    for mut capped in servers_with_data() {
        capped.expect_refusals(&[
            ("SETRANGE string 536870912 x", "maximum allowed size"),
            ("SETRANGE new 9223372036854775807 x", "maximum allowed size"),
            ("SETBIT new 4294967296 1", "out of range"),
            ("BITFIELD string SET u8 0 1 SET u8 4294967296 1", "out of range"),
            ("BITFIELD new INCRBY i64 #9223372036854775807 1", "out of range"),
            ("SRANDMEMBER set -10000001", "too large"),
            ("HRANDFIELD hash -4611686018427387903 WITHVALUES", "too large"),
            ("ZRANDMEMBER zset -9223372036854775807", "too large"),
            ("SRANDMEMBER set -9223372036854775808", "out of range"),
            ("LCS long long", "Insufficient memory"),
            ("BF.RESERVE new 0.01 1073741825", "capacity"),
            ("BF.RESERVE new 1e-300 1073741824", "Insufficient memory"),
            ("BF.RESERVE new 0.01 100 EXPANSION 32769", "expansion"),
            ("HPEXPIREAT hash 70368744177664 FIELDS 1 a", "invalid expire time"),
            ("EXPIRE string 9223372036854775807", "invalid expire time"),
            ("BLPOP none 1e300", "out of range"),
            ("XAUTOCLAIM stream group c 0 0 COUNT 9223372036854775807", "COUNT"),
            ("EVAL 'return 1' 9223372036854775807", "Number of keys"),
            ("ZUNIONSTORE new 9223372036854775807 zset", "syntax"),
            ("SINTERCARD 9223372036854775807 set", "Number of keys"),
            ("LMPOP 9223372036854775807 list LEFT", "syntax"),
            ("HGETDEL hash FIELDS 9223372036854775807 a", "numfields"),
            ("XDELEX stream IDS 9223372036854775807 1", "numids"),
        ]);
        capped.expect_unharmed();
    }
}

#[test]
fn a_huge_count_costs_only_as_much_as_there_is() {
    for mut capped in servers_with_data() {
        // Each with the length of its reply.
        for (line, len) in [
            ("LRANGE list -HUGE HUGE", 3),
            ("LPOS list 2 COUNT HUGE MAXLEN HUGE", 1),
            ("SORT list LIMIT 0 HUGE", 3),
            ("SORT list LIMIT HUGE HUGE", 0),
            ("SRANDMEMBER set HUGE", 3),
            ("HRANDFIELD hash HUGE", 3),
            ("ZRANDMEMBER zset HUGE", 3),
            ("ZRANGE zset -inf +inf BYSCORE LIMIT 1 HUGE", 2),
            ("SCAN 0 COUNT HUGE", 2),
            ("SSCAN set 0 COUNT HUGE", 2),
            ("HSCAN hash 0 COUNT HUGE", 2),
            ("ZSCAN zset 0 COUNT HUGE", 2),
            ("GEOSEARCH geo FROMLONLAT 0 0 BYRADIUS 1e300 km ASC COUNT HUGE", 3),
            ("GEOSEARCH geo FROMLONLAT 0 0 BYRADIUS 1000 km COUNT HUGE ANY", 3),
            ("XRANGE stream - + COUNT HUGE", 3),
            ("XREVRANGE stream + - COUNT HUGE", 3),
            ("XREADGROUP GROUP group c COUNT HUGE STREAMS stream >", 1),
            ("XPENDING stream group - + HUGE", 3),
            ("XAUTOCLAIM stream group c 0 0 COUNT 100000000000000", 3),
            ("BITFIELD string GET i64 4294967295", 1),
            ("LPOP list HUGE", 3),
            ("SPOP set HUGE", 3),
            ("ZPOPMIN zset HUGE", 6),
            ("ZMPOP 1 geo MAX COUNT HUGE", 2),
        ] {
            let reply = capped.client.call(&line.replace("HUGE", &i64::MAX.to_string()));
            assert!(!reply.is_error() && reply.items().len() == len, "{line}: {reply}");
        }
        capped.client.expect("GETRANGE string 0 9223372036854775807", "\"abc\"");
        capped.client.expect("SETRANGE new 500000000 ''", ":0");
        capped.client.expect("BF.RESERVE filter 0.01 100000000", "+OK");
        capped.expect_unharmed();
    }
}

#[test]
fn many_wildcards_take_no_exponential_time() {
    let mut capped = Capped::start("");
    let (mut listener, text) = (capped.server.client(), "a".repeat(5000));
    capped.client.call_each(&[&format!("SET {text} 1"), &format!("SADD set {text}")]);
    for wildcards in
        ["*a".repeat(999), "*?".repeat(50_000), "*".repeat(50_000), "*[a-c]".repeat(99)]
    {
        let pattern = wildcards + "b";
        capped.client.expect(&format!("KEYS {pattern}"), "*[]");
        capped.client.expect(&format!("SSCAN set 0 MATCH {pattern}"), "*[\"0\" *[]]");
        capped.client.expect(&format!("CONFIG GET {pattern}!"), "*[]");
        listener.call(&format!("PSUBSCRIBE {pattern}"));
    }
    capped.client.expect(&format!("PUBLISH {text} message"), ":0");
    capped.expect_unharmed();
}
