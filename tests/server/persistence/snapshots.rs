//! Dumps: when they are saved, and what they show.

use std::io::{BufRead, Read};

use super::{Site, commands};
use crate::support::{Client, eventually};

const DUMP_ONLY: &str = "--appendonly no";

fn call_all(client: &mut Client, lines: &str) -> Vec<String> {
    client.write(&commands(lines));
    lines.split(';').map(|_| client.read().to_string()).collect()
}

/// A hash that takes the walk many slices.
fn add_large_hash(client: &mut Client) {
    let script = "for i = 1, 3000 do redis.call('hset', 'large', i, string.rep(i, 100)) end";
    assert!(!client.call_words(&["EVAL", script, "0"]).is_error());
}

#[test]
fn a_background_save_shows_the_moment_of_its_command() {
    let mut site = Site::new();
    let mut client = site.start("--save ''");
    client.expect("DEBUG POPULATE 2000", "+OK");
    add_large_hash(&mut client);
    let digest = client.call("DEBUG DIGEST");
    let lines =
        "BGSAVE; BGSAVE; SET key:1 new; RENAME key:2 key:3; HSET large 1 new; SWAPDB 0 1; FLUSHALL";
    let replies = call_all(&mut client, lines);
    assert_eq!(
        replies[..2],
        ["+Background saving started", "-ERR Background save already in progress"]
    );
    assert_eq!(replies[2..], ["+OK", "+OK", ":0", "+OK", "+OK"]);
    client.wait_for_background_jobs();
    assert_ne!(client.info("rdb_changes_since_last_save"), "0");
    assert_eq!(site.start("--save ''").call("DEBUG DIGEST"), digest);
}

#[test]
fn a_save_asked_for_in_a_transaction_shows_all_of_it() {
    let mut site = Site::new();
    let mut client = site.start("--save ''");
    let replies = call_all(&mut client, "MULTI; INCR n; BGSAVE; INCR n; EXEC");
    assert_eq!(replies[4], "*[:1 +Background saving scheduled :2]");
    client.wait_for_background_jobs();
    site.start("--save ''").expect("GET n", "\"2\"");
}

#[test]
fn a_rule_needs_both_its_time_and_its_changes() {
    let mut site = Site::new();
    let mut client = site.start("--appendonly no --save 1000 2 --save 5000 1");
    client.expect("CONFIG GET save", "*[\"save\" \"1000 2 5000 1\"]");
    let started = client.call("LASTSAVE").integer();
    for line in ["DEBUG CLOCK FREEZE", "SET a 1", "DEBUG CLOCK ADVANCE 1000000", "PING"] {
        client.call(line);
    }
    assert_eq!(client.info("rdb_saves"), "0");
    client.expect("SET a 2", "+OK");
    eventually("it saves", || client.call("LASTSAVE").integer() >= started + 1000);
    assert_eq!(client.info("rdb_changes_since_last_save"), "0");
}

#[test]
fn stopping_saves_unless_it_is_told_not_to() {
    let mut site = Site::new();
    site.start(DUMP_ONLY).expect("INCR n", ":1");
    site.start("--appendonly no --shutdown-on-sigterm nosave").expect("INCR n", ":2");
    for (flags, shutdown, count) in [
        (DUMP_ONLY, "NOSAVE", 2),
        ("--save ''", "NOW", 2),
        ("--save ''", "SAVE", 2),
        (DUMP_ONLY, "", 3),
    ] {
        let mut client = site.start(flags);
        client.write(&commands(&format!("INCR n; SHUTDOWN {shutdown}")));
        assert_eq!(client.read().integer(), count);
        assert!(client.is_closed());
    }
    site.start(DUMP_ONLY).expect("GET n", "\"3\"");
}

#[test]
fn without_a_log_flushall_empties_the_dump_too() {
    let mut site = Site::new();
    let mut client = site.start("--appendonly no --shutdown-on-sigterm nosave");
    client.expect("DEBUG POPULATE 2000", "+OK");
    call_all(&mut client, "SAVE; BGSAVE; FLUSHALL");
    site.start(DUMP_ONLY).expect("DBSIZE", ":0");
}

#[test]
fn reloading_another_dump_starts_the_log_afresh() {
    let mut site = Site::new();
    let mut client = site.start("--shutdown-on-sigterm nosave");
    let lines =
        "SET a 1; DEBUG RELOAD; SET a 2; SET b 2; DEBUG LOADAOF; DEBUG RELOAD NOSAVE NOFLUSH MERGE";
    assert_eq!(call_all(&mut client, lines), ["+OK"; 6]);
    assert!(client.call("DEBUG RELOAD NOSAVE NOFLUSH").text().contains("twice"));
    site.start("").expect("MGET a b", "*[\"1\" \"2\"]");
}

/// As `redis-cli --rdb` does.
fn download(mut client: Client, options: &str) -> Vec<u8> {
    client.expect(&format!("REPLCONF capa eof rdb-only 1 {options}"), "+OK");
    client.write(b"SYNC\r\nPING\r\n");
    let (mut line, mut file) = (String::new(), Vec::new());
    client.0.read_line(&mut line).and_then(|_| client.0.read_to_end(&mut file)).unwrap();
    file.strip_suffix(line.trim_end().strip_prefix("$EOF:").unwrap().as_bytes()).unwrap().into()
}

#[test]
fn files_and_downloads_have_the_oldest_version_that_holds_the_data() {
    let mut site = Site::new();
    let mut client = site.start("--save ''");
    for (line, header) in [
        ("HSET h f v", "REDIS0009"),
        (
            "FUNCTION LOAD \"#!lua name=lib\\nredis.register_function('f', function() end)\"",
            "REDIS0010",
        ),
        ("HEXPIRE h 1000 FIELDS 1 f", "REDIS0012"),
        ("XADD s IDMP producer one * f v", "REDIS0013"),
        ("RENAME h s", "REDIS0012"),
        ("HPERSIST s FIELDS 1 f", "REDIS0010"),
    ] {
        assert!(!client.call(line).is_error(), "{line}");
        client.expect("SAVE", "+OK");
        assert!(site.read("dump.rdb").starts_with(header.as_bytes()), "{line}");
        assert!(download(site.client(), "").starts_with(header.as_bytes()), "{line}");
    }
    add_large_hash(&mut client);
    let digest = client.call("DEBUG DIGEST");
    site.write("dump.rdb", download(site.client(), ""));
    assert_eq!(site.start("--save ''").call("DEBUG DIGEST"), digest);
    site.write("dump.rdb", download(site.client(), "rdb-filter-only functions"));
    assert_eq!(call_all(&mut site.start("--save ''"), "DBSIZE; FCALL f 0"), [":0", "$nil"]);
}

#[test]
fn a_write_that_waits_for_a_snapshot_runs_although_its_client_has_hung_up() {
    let mut site = Site::new();
    let mut client = site.start("--appendonly no");
    client.call_words(&[
        "EVAL",
        "for i = 1, 50000 do redis.call('SADD', 'big', 'm' .. i) end",
        "0",
    ]);
    client.write(b"BGSAVE\r\nSADD big new\r\nSET after 1\r\n");
    client.0.get_ref().shutdown(std::net::Shutdown::Write).unwrap();
    assert_eq!([(); 3].map(|()| client.read().text()), ["Background saving started", "1", "OK"]);
}
