use std::fs;

use super::{
    Node, logging_in,
    stand_ins::{FakePrimary, next_command, snapshot, stream},
};
use crate::support::{Process, eventually, replication::replica_of};

/// The record of the string `a` with the value `1`.
const KEY_A: &[u8] = b"\x00\x01a\x011";

#[test]
fn a_replica_refuses_writes_however_they_come() {
    let mut primary = Node::start("");
    let mut replica = primary.add_replica("--maxmemory 1 --maxmemory-policy allkeys-lru");
    for line in
        ["SET a 1", "EVAL \"redis.call('DEL', 'a')\" 0", "EVAL \"#!lua\\nreturn 1\" 0", "FLUSHALL"]
    {
        replica.expect_error(line, "READONLY");
    }
    primary.call("SET a 1");
    replica.expect_copy_of(&mut primary);
    replica.expect("EVAL \"return redis.call('EXISTS', 'a')\" 0", ":1");
    assert_eq!(replica.call("HELLO").field("role").unwrap().text(), "replica");

    let mut further = replica.add_replica("");
    replica.expect("CONFIG SET replica-read-only no", "+OK");
    replica.expect("SET own 1", "+OK");
    primary.call("DEL a");
    further.expect_copy_of(&mut primary);
}

#[test]
fn what_has_expired_reads_as_missing_until_the_primary_removes_it() {
    let mut primary = Node::start("");
    let mut replica = primary.add_replica("");
    for line in
        ["SET a 1 EX 1000", "HSET h due 1 kept 2", "HEXPIRE h 1000 FIELDS 1 due", "RPUSH l h"]
    {
        primary.call(line);
    }
    replica.catch_up_with(&mut primary);
    replica.call_each(&[
        "CLIENT PAUSE 1000 WRITE",
        "CLIENT UNPAUSE",
        "DEBUG CLOCK ADVANCE 2000000",
    ]);
    for (line, reply) in [
        ("EXISTS a", ":0"),
        ("HEXISTS h due", ":0"),
        ("HSTRLEN h due", ":0"),
        ("HTTL h FIELDS 1 due", "*[:-2]"),
        ("DBSIZE", ":3"),
    ] {
        replica.expect(line, reply);
    }
    for line in [
        "HGET h due",
        "HMGET h due kept",
        "HGETALL h",
        "HKEYS h",
        "HVALS h",
        "HSCAN h 0",
        "HRANDFIELD h -9",
        "SORT_RO l BY nosort GET *->due",
    ] {
        let reply = replica.call(line).to_string();
        assert!(!reply.contains("due") && !reply.contains("\"1\""), "{line}: {reply}");
    }

    // To the primary they are alive, and so to its commands.
    primary.call_each(&["APPEND a 2", "PERSIST a", "HPERSIST h FIELDS 1 due"]);
    replica.expect_copy_of(&mut primary);
    primary.call("PEXPIRE a 1");
    eventually("the key is removed", || replica.call("DBSIZE").integer() == 2);
}

#[test]
fn a_writable_replica_s_timer_removes_the_keys_that_got_their_deadlines_there() {
    let mut primary = Node::start("");
    let mut replica = primary.add_replica("--replica-read-only no");
    replica.call_each(&[
        "SET due 1 EX 1000",
        "SET renewed 1 EX 1000",
        "EXPIRE renewed 9000",
        "SET persisted 1 EX 1000",
        "PERSIST persisted",
        "SET moved 1 EX 1000",
        "MOVE moved 3",
        "SET overwritten 1 EX 1000",
    ]);
    primary.call_each(&["SET overwritten 2 EX 1000", "SET primary-s 1 EX 1000"]);
    replica.catch_up_with(&mut primary);
    replica.call_each(&["CLIENT PAUSE 9000000 WRITE", "DEBUG CLOCK ADVANCE 2000000"]);
    replica.expect("DBSIZE", ":5");
    replica.call("CLIENT UNPAUSE");
    eventually("two keys are removed", || replica.info("expired_keys") == "2");
    replica.expect("DBSIZE", ":4");
    replica.call("DEBUG CLOCK ADVANCE 9000000");
    eventually("the renewed key is removed", || replica.call("DBSIZE").integer() == 3);
}

#[test]
fn a_replica_s_own_clients_hear_of_the_primary_s_writes() {
    let mut primary = Node::start("");
    let mut replica = primary.add_replica("");
    let (mut reader, mut subscriber) = (replica.server.client(), replica.server.client());
    subscriber.call("SUBSCRIBE news");
    reader.send("XREAD BLOCK 0 STREAMS s $");
    replica.await_info("blocked_clients:1");
    replica.call_each(&["WATCH s", "MULTI"]);
    primary.call_each(&["XADD s 1-1 a b", "PUBLISH news hello"]);
    assert!(reader.read().to_string().contains("1-1"));
    assert_eq!(subscriber.read().items()[2].text(), "hello");
    assert_ne!(replica.call("EXEC").to_string(), "*[]");
}

#[test]
fn stale_data_is_served_unless_the_setting_forbids_it() {
    let primary = FakePrimary::new();
    let mut replica = Node::start(&replica_of(primary.address()));
    replica.expect("EXISTS a", ":0");
    replica.expect_error("PSYNC ? -1", "NOMASTERLINK");
    replica.expect("CONFIG SET replica-serve-stale-data no", "+OK");
    for line in
        ["EXISTS a", "PING", "EVAL \"return 1\" 0", "EVAL \"#!lua flags=no-writes\\nreturn 1\" 0"]
    {
        replica.expect_error(line, "MASTERDOWN");
    }
    let script = "EVAL \"#!lua flags=no-writes,allow-stale\\nreturn redis.call('EXISTS', 'a')\" 0";
    replica.expect_error(script, "ERR Can not execute the command on a stale replica");
    let _link = primary.accept_with(KEY_A);
    replica.await_info("master_link_status:up");
    replica.expect(script, ":1");
}

#[test]
fn a_link_that_breaks_inside_a_transaction_goes_on_from_its_start() {
    let primary = FakePrimary::new();
    let mut replica = Node::start(&replica_of(primary.address()));
    let (mut link, whole) = (primary.accept_with(KEY_A), stream("SELECT 2; INCR n"));
    assert_eq!(next_command(&mut link), "REPLCONF ACK 100");
    link.write(&[&whole[..], &stream("MULTI; SELECT 3; INCR n"), b"*1\r\n$4\r\nEX"].concat());
    replica.await_info(&format!("slave_repl_offset:{}", 100 + whole.len()));
    drop(link);

    let (mut link, psync) = primary.accept();
    assert_eq!(psync, format!("PSYNC id {}", 101 + whole.len()));
    link.write(
        &[b"+CONTINUE next\r\n", &stream("INCR n; MULTI; SELECT 3; INCR n; EXEC")[..]].concat(),
    );
    replica.await_info("db3:keys=1");
    replica.expect("SELECT 2", "+OK");
    assert_eq!(replica.call("GET n").text(), "2");
    assert_eq!([replica.info("master_replid"), replica.info("master_replid2")], ["next", "id"]);
}

#[test]
fn a_command_that_cannot_be_applied_stops_replication() {
    for (commands, cause) in [
        ("MULTI; SET b 1; VADD v VALUES 1 1 e; EXEC", "VADD"),
        ("LPUSH a x", "WRONGTYPE"),
        ("SELECT 99", "out of range"),
        ("SHUTDOWN", "out of place"),
    ] {
        let primary = FakePrimary::new();
        let mut replica = Node::start(&replica_of(primary.address()));
        let mut link = primary.accept_with(KEY_A);
        link.write(&stream(&format!("{commands}; SET later 1")));
        replica.await_info("master_link_stopped:1");
        assert!(replica.info("master_link_error").contains(cause));
        assert_eq!(
            [replica.info("master_link_status"), replica.info("slave_priority")],
            ["down", "0"]
        );
        replica.expect("DBSIZE", ":1");
        replica.follow(primary.address());
        assert_eq!(primary.accept().1, "PSYNC ? -1");
    }
}

#[test]
fn a_failed_full_sync_leaves_the_old_data() {
    let whole = snapshot(KEY_A);
    let failures: [(&[u8], &str); 5] = [
        (&whole[..whole.len() - 3], "closed the connection"),
        (&[&whole[..whole.len() - 1], b"x"].concat(), "checksum"),
        (&snapshot(&[KEY_A, b"\x1c\x01b\x00"].concat()), "master_link_stopped:1"),
        (&snapshot(&[KEY_A, b"\xfe\x20"].concat()), "master_link_stopped:1"),
        (&snapshot(b"\xf5\x03bad"), "master_link_stopped:1"),
    ];
    for (file, sign) in failures {
        let (primary, mut replica) = (FakePrimary::new(), Node::start(""));
        replica.call("SET old 1");
        replica.follow(primary.address());
        let (mut link, delimiter) = (primary.accept().0, "d".repeat(40));
        let ending = if sign.starts_with("closed") { "" } else { &delimiter };
        let start = format!("+FULLRESYNC id 0\r\n$EOF:{delimiter}\r\n");
        link.write(&[start.as_bytes(), file, ending.as_bytes()].concat());
        drop(link);
        replica.await_info(sign);
        replica.expect("EXISTS old", ":1");
        replica.expect("DBSIZE", ":1");
    }
}

#[test]
fn a_silent_primary_is_given_up() {
    let primary = FakePrimary::new();
    let mut replica = Node::start(&format!("{} --repl-timeout 1", replica_of(primary.address())));
    let _link = primary.accept_with(KEY_A);
    replica.await_info("master_link_error:the primary was silent");
}

#[test]
fn a_full_sync_restarts_the_log() {
    let (directory, mut primary) = (tempfile::tempdir().unwrap(), Node::start(""));
    let mut replica = Node::start(&logging_in(&directory));
    replica.call("SET old 1");
    primary.call("SET in-snapshot 1");
    replica.follow(primary.server.address());
    replica.catch_up_with(&mut primary);
    primary.call("SET in-stream 1");
    primary.expect("WAITAOF 0 1 0", "*[:0 :1]");
    drop(replica);
    assert_eq!(
        Node::start(&logging_in(&directory)).call("DEBUG DIGEST"),
        primary.call("DEBUG DIGEST")
    );
}

#[test]
fn a_replica_that_is_promoted_and_killed_right_after_a_full_sync_loses_nothing() {
    let (mut primary, mut server) = (Node::start(""), Process::cinnabar(""));
    let (mut replica, log) = (server.client(), server.directory.path().join("appendonlydir"));
    // No rewrite can end.
    fs::create_dir(log.join("temp-appendonly.aof.1.base.rdb")).unwrap();
    replica.call("SET old 1");
    primary.call("DEBUG POPULATE 1000");
    replica.follow(primary.server.address());
    replica.catch_up_with(&mut primary);
    replica.call_each(&["REPLICAOF NO ONE", "SET acknowledged 1"]);
    let digest = replica.call("DEBUG DIGEST");
    assert!(
        fs::read(log.join("appendonly.aof.1.base.rdb")).unwrap().iter().nth_back(8) == Some(&0xff)
    );

    let unfinished = log.join("temp-appendonly.aof.received-7");
    fs::write(&unfinished, "REDIS").unwrap();
    server.restart("");
    assert_eq!(server.client().call("DEBUG DIGEST"), digest);
    assert!(!unfinished.exists());
}

#[test]
fn a_base_from_valkey_is_rewritten_for_redis_to_load() {
    let (directory, primary) = (tempfile::tempdir().unwrap(), FakePrimary::new());
    let _replica =
        Node::start(&format!("{} {}", logging_in(&directory), replica_of(primary.address())));
    let ((mut link, _), file) = (primary.accept(), [b"VALKEY080", &snapshot(KEY_A)[9..]].concat());
    link.write(&[format!("+FULLRESYNC id 100\r\n${}\r\n", file.len()).as_bytes(), &file].concat());
    let base = directory.path().join("appendonlydir/appendonly.aof.2.base.rdb");
    eventually("it is rewritten", || fs::read(&base).is_ok_and(|it| it.starts_with(b"REDIS")));
}

#[test]
fn a_replica_that_cannot_keep_its_snapshot_takes_no_write_until_it_has_a_log() {
    let (directory, mut primary) = (tempfile::tempdir().unwrap(), Node::start(""));
    let mut replica = Node::start(&logging_in(&directory));
    let obstacle = directory.path().join("appendonlydir/appendonly.aof.1.base.rdb");
    fs::create_dir(&obstacle).unwrap();
    primary.call("SET a 1");
    replica.follow(primary.server.address());
    replica.expect_copy_of(&mut primary);
    replica.call("REPLICAOF NO ONE");
    replica.expect_error("SET b 1", "MISCONF");

    fs::remove_dir(obstacle).unwrap();
    eventually("writes resume", || {
        replica.call("DEBUG CLOCK ADVANCE 60000");
        !replica.call("SET b 1").is_error()
    });
    drop(replica);
    Node::start(&logging_in(&directory)).expect("EXISTS a b", ":2");
}

#[test]
fn a_further_replica_starts_in_the_database_that_the_stream_has_selected() {
    let mut primary = Node::start("");
    let mut middle = primary.add_replica("");
    primary.call_each(&["SELECT 4", "INCR n"]);
    middle.catch_up_with(&mut primary);
    let mut last = middle.add_replica("");
    primary.call("INCR n");
    last.expect_copy_of(&mut primary);
}
