//! `maxmemory`, eviction and the figures about memory.

use crate::support::{Client, Embedded, Process, encode, eventually};

const OOM: &str = "-OOM command not allowed when used memory > 'maxmemory'.";

/// Sets `count` keys of about a kilobyte, and returns how many were accepted.
fn fill(client: &mut Client, prefix: &str, count: usize, options: &[&str]) -> usize {
    let value = "x".repeat(1000);
    let mut set = |number| {
        client.call_words(&[&["SET", &format!("{prefix}:{number}"), &value], options].concat())
    };
    (0..count).filter(|number| !set(*number).is_error()).count()
}

fn count(client: &mut Client, prefix: &str) -> usize {
    client.call(&format!("KEYS {prefix}:*")).items().len()
}

fn figure(client: &mut Client, name: &str) -> usize {
    client.info(name).parse().unwrap()
}

#[test]
fn a_full_server_refuses_what_needs_memory_and_nothing_else() {
    let server = Embedded::start("--maxmemory 1mb");
    let mut client = server.client();
    assert!((900..1024).contains(&fill(&mut client, "key", 1500, &[])));
    client.expect("CONFIG SET maxmemory 900kb", "+OK");
    client.expect("APPEND key:1 x", OOM);
    client.expect("STRLEN key:1", ":1000");
    client.expect("MULTI", "+OK");
    client.expect("SET a 1", OOM);
    client.expect("DISCARD", "+OK");
    client.call_each(&["MULTI", "STRLEN key:1", "DEL key:1"]);
    client.expect("EXEC", "*[:1000 :1]");
    client.expect("FLUSHALL", "+OK");
    client.expect("SET a 1", "+OK");
}

#[test]
fn every_policy_keeps_memory_at_the_limit_and_volatile_ones_spare_lasting_keys() {
    for policy in [
        "allkeys-lru",
        "allkeys-lfu",
        "allkeys-lrm",
        "allkeys-random",
        "volatile-lru",
        "volatile-lfu",
        "volatile-lrm",
        "volatile-random",
        "volatile-ttl",
    ] {
        let server = Embedded::start(&format!("--maxmemory 1mb --maxmemory-policy {policy}"));
        let mut client = server.client();
        assert_eq!(
            fill(&mut client, "lasting", 600, &[])
                + fill(&mut client, "passing", 1500, &["EX", "1000"]),
            2100,
            "{policy}"
        );
        eventually("eviction catches up", || {
            figure(&mut client, "used_memory") - figure(&mut client, "mem_not_counted_for_evict")
                < 1_100_000
        });
        let keys = client.call("DBSIZE").integer() as usize;
        assert!(keys > 800 && figure(&mut client, "evicted_keys") + keys >= 2100, "{policy}");
        if policy.starts_with("volatile") {
            assert_eq!(count(&mut client, "lasting"), 600, "{policy}");
            assert!(fill(&mut client, "more", 1000, &[]) < 500, "{policy}");
        }
    }
}

#[test]
fn each_ranking_keeps_the_keys_that_it_values() {
    for (policy, usage, are_kept) in [
        ("allkeys-lru", "GET key:{}", true),
        ("allkeys-lfu", "GET key:{}", true),
        ("allkeys-lrm", "SETRANGE key:{} 0 y", true),
        ("allkeys-lrm", "GET key:{}", false),
        ("volatile-ttl", "EXPIRE key:{} 99999", true),
    ] {
        // Counters decay when the clock passes a full minute, which would even them out.
        let server = Embedded::frozen(&format!("--maxmemory-policy {policy} --lfu-decay-time 0"));
        let mut client = server.client();
        fill(&mut client, "key", 200, &["EX", "1000"]);
        client.expect("DEBUG CLOCK ADVANCE 5000", "+OK");
        fill(&mut client, "other", 1000, &["EX", "1000"]);
        client.expect("DEBUG CLOCK ADVANCE 5000", "+OK");
        (0..200).for_each(|number| {
            assert!(!client.call(&usage.replace("{}", &number.to_string())).is_error())
        });
        client.expect("CONFIG SET maxmemory 800kb", "+OK");
        eventually("eviction catches up", || client.call("DBSIZE").integer() < 800);
        let kept = count(&mut client, "key");
        assert!(if are_kept { kept > 195 } else { kept < 30 }, "{policy}, {usage}: {kept}");
    }
}

#[test]
fn the_largest_client_is_evicted_unless_it_is_protected() {
    let server = Embedded::start("--maxmemory-clients 1mb");
    let (mut large, mut protected) = (server.client(), server.client());
    let partial = format!("*2\r\n$4\r\nECHO\r\n$1100000\r\n{}", "x".repeat(600_000));
    large.write(partial.as_bytes());
    protected.expect("CLIENT NO-EVICT ON", "+OK");
    protected.write(partial.as_bytes());
    assert!(large.is_closed());
    protected.write(format!("{}\r\n", "x".repeat(500_000)).as_bytes());
    assert_eq!(protected.read().bytes().len(), 1_100_000);
}

#[test]
fn the_totals_follow_the_data_and_return_to_zero() {
    let server = Embedded::frozen("");
    let mut client = server.client();
    for command in [
        "SET s abc EX 10",
        "APPEND s defgh",
        "RPUSH l a b c",
        "SADD t 1",
        "ZADD z 1 a 2 b",
        "HSET h a 1 b 2",
        "HEXPIRE h 5 FIELDS 1 a",
        "RENAME l list",
    ] {
        assert!(!client.call(command).is_error());
    }
    client.expect("DEBUG CLOCK ADVANCE 6000", "+OK");
    let tallies = ["strings_sizes", "lists_items", "sets_items", "zsets_items", "hashes_items"];
    assert_eq!(
        tallies.map(|name| client.info(&format!("db0_distrib_{name}"))),
        ["8=1", "2=1", "1=1", "2=1", "1=1"]
    );
    let usages = ["s", "list", "t", "z", "h"]
        .map(|key| client.call(&format!("MEMORY USAGE {key}")).integer() as usize - 8);
    assert_eq!(figure(&mut client, "used_memory_dataset"), usages.iter().sum());
    client.expect("DEL s list t z h", ":5");
    assert_eq!(figure(&mut client, "used_memory_dataset"), 0);
    assert_eq!(client.call("INFO keysizes").text(), "# Keysizes\r\n");
}

#[test]
fn a_key_with_a_deadline_is_found_among_many_hashes_with_timed_fields() {
    let server = Embedded::start("--maxmemory-policy volatile-lru");
    let mut client = server.client();
    let fill = "for i = 1, 20000 do redis.call('HSETEX', i, 'EX', 9999, 'FIELDS', 1, 'a', 1) end";
    client.call_words(&["EVAL", fill, "0"]);
    client.expect("SETRANGE passing 999999 x", ":1000000");
    client.expect("EXPIRE passing 9999", ":1");
    let used =
        figure(&mut client, "used_memory") - figure(&mut client, "mem_not_counted_for_evict");
    client.expect(&format!("CONFIG SET maxmemory {}", used - 500_000), "+OK");
    client.expect("SET a 1", "+OK");
    client.expect("DBSIZE", ":20001");
}

#[test]
#[cfg(target_os = "linux")]
fn a_process_that_fragments_stays_inside_its_container() {
    const CONTAINER_SIZE: usize = 96 << 20;
    for policy in ["noeviction", "allkeys-lru"] {
        let server = Process::cinnabar(&format!("--save '' --maxmemory-policy {policy}"));
        let mut client = server.client();
        client.expect(&format!("DEBUG CONTAINER-LIMIT {CONTAINER_SIZE}"), "+OK");
        // The keys that stay pin every page.
        client.call("DEBUG POPULATE 30000 small 2000");
        let holes = (0..30_000).filter(|n| n % 10 != 0).map(|n| format!("small:{n}"));
        client.call_words(&["DEL".into()].into_iter().chain(holes).collect::<Vec<_>>());

        let (value, mut refused_count) = ("x".repeat(7000), 0);
        for batch in 0..450 {
            let set = |n| encode(&["SET", &format!("large:{batch}:{n}"), &value]);
            client.write(&(0..20).flat_map(set).collect::<Vec<_>>());
            refused_count += (0..20).filter(|_| client.read().to_string() == OOM).count();
            if batch % 10 == 0 {
                assert!(figure(&mut client, "used_memory_rss") < CONTAINER_SIZE, "{policy}");
            }
        }
        if policy == "noeviction" {
            assert!(refused_count > 0 && server.log().contains("near its container's limit"));
        }
        client.expect("FLUSHALL", "+OK");
        eventually("writes resume", || !client.call("SET a 1").is_error());
    }
}
