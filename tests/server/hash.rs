//! Fields that expire as time passes.

use crate::support::{Client, Embedded, eventually};

const ENCODINGS: [&str; 2] = ["", "--hash-max-listpack-entries 0"];

fn timed_hash_count(client: &mut Client) -> String {
    client.info("db0").split_once("subexpiry=").unwrap().1.into()
}

#[test]
fn a_field_lives_until_its_deadline() {
    for flags in ENCODINGS {
        let server = Embedded::frozen(flags);
        let mut client = server.client();
        client.expect("HSETEX h PX 1500 FIELDS 2 early 1 late 2", ":1");
        client.call("HPEXPIRE h 3000 GT FIELDS 1 late");
        client.call("DEBUG CLOCK ADVANCE 1499");
        client.expect("HPTTL h FIELDS 2 early late", "*[:1 :1501]");
        client.expect("HTTL h FIELDS 2 early late", "*[:1 :2]");
        client.call("DEBUG CLOCK ADVANCE 2");
        client.expect("HEXISTS h early", ":0");
        client.expect("HINCRBY h early 5", ":5");
        client.expect("HTTL h FIELDS 1 early", "*[:-1]");
        client.expect("HDEL h early", ":1");
        client.call("DEBUG CLOCK ADVANCE 1500");
        client.expect("EXISTS h", ":0");
    }
}

#[test]
fn fields_that_nobody_reads_expire_too() {
    for flags in ENCODINGS {
        let server = Embedded::frozen(flags);
        let mut client = server.client();
        let pairs: String = (0..300).map(|n| format!(" f{n} v")).collect();
        client.expect(&format!("HSETEX h EX 10 FIELDS 300{pairs}"), ":1");
        client.expect("COPY h copy DB 1", ":1");
        client.expect("RENAME h renamed", "+OK");
        client.call("DEBUG CLOCK ADVANCE 10001");
        eventually("both hashes are gone", || client.info("expired_subkeys") == "600");
        client.expect("DBSIZE", ":0");
    }
}

#[test]
fn a_field_that_expires_fails_a_watching_transaction() {
    let server = Embedded::frozen("");
    let mut client = server.client();
    client.call("HSET h kept 1");
    client.call("HSETEX h PX 10 FIELDS 1 brief 1");
    client.call("WATCH h");
    client.call("DEBUG CLOCK ADVANCE 11");
    client.expect("HLEN h", ":1");
    client.call("MULTI");
    client.call("HSET h written 1");
    client.call("EXEC");
    client.expect("HEXISTS h written", ":0");
}

#[test]
fn info_counts_the_hashes_that_have_deadlines() {
    let server = Embedded::frozen("");
    let mut client = server.client();
    for (command, count) in [
        ("HSET a kept 1", "0"),
        ("HSETEX a EX 10 FIELDS 2 x 1 y 1", "1"),
        ("HSETEX gone EX 0 FIELDS 1 x 1", "1"),
        ("COPY a b", "2"),
        ("COPY a c", "3"),
        ("COPY a d", "4"),
        ("COPY a e", "5"),
        ("RENAME b c", "4"),
        ("SET c text", "3"),
        ("DEL d", "2"),
        ("HPERSIST e FIELDS 1 x", "2"),
        ("HSET e y 2", "1"),
    ] {
        assert!(!client.call(command).is_error(), "{command}");
        assert_eq!(timed_hash_count(&mut client), count, "{command}");
    }
    client.call("DEBUG CLOCK ADVANCE 10001");
    client.expect("HLEN a", ":1");
    assert_eq!(timed_hash_count(&mut client), "0");
}

#[test]
fn very_many_expired_fields_are_left_to_the_timer_and_stay_out_of_sight() {
    let directory = tempfile::tempdir().unwrap();
    let server = Embedded::frozen(&format!(
        "--dir '{}' --save '' --appendonly yes",
        directory.path().display()
    ));
    let mut client = server.client();
    let pairs: String = (0..2000).map(|n| format!(" f{n} 7")).collect();
    client.call_each(&[
        "DEBUG SET-ACTIVE-EXPIRE 0",
        &format!("HSETEX h EX 10 FIELDS 2000{pairs}"),
        "HSET h kept 1",
        "DEBUG CLOCK ADVANCE 10001",
    ]);
    for (line, reply) in [
        ("HMGET h f0 kept", "*[$nil \"1\"]"),
        ("HEXISTS h f0", ":0"),
        ("HTTL h FIELDS 1 f0", "*[:-2]"),
        ("HSCAN h 0 COUNT 9999", "*[\"0\" *[\"kept\" \"1\"]]"),
        ("HSET h f0 1", ":1"),
        ("HSETNX h f1 1", ":1"),
        ("HSETEX h FXX FIELDS 1 f2 1", ":0"),
        ("HINCRBY h f3 1", ":1"),
        ("HINCRBYFLOAT h f4 1", "\"1\""),
        ("HDEL h f5", ":0"),
        ("HGETDEL h FIELDS 1 f6", "*[$nil]"),
        ("HGETEX h PERSIST FIELDS 1 f7", "*[$nil]"),
        ("HEXPIRE h 99 FIELDS 1 f8", "*[:-2]"),
        ("HPERSIST h FIELDS 1 f9", "*[:-2]"),
    ] {
        client.expect(line, reply);
    }
    assert_eq!(client.info("expired_subkeys"), "10");
    client.expect("DEBUG LOADAOF", "+OK");
    assert_eq!(client.call("HVALS h").to_string(), format!("*[{}]", ["\"1\""; 5].join(" ")));
    client.expect("HLEN h", ":5");
}
