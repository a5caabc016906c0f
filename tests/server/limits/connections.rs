//! Requests that declare too much, clients that never read, and too few file descriptors.

use std::{fs, io::Write};

use super::Capped;
use crate::support::{Client, encode, eventually};

#[test]
fn a_request_past_a_limit_closes_its_connection() {
    let mut capped = Capped::start("--client-query-buffer-limit 1mb");
    for (request, text) in [
        ("*2147483648\r\n".into(), "invalid multibulk length"),
        ("*99999999999999999999\r\n".into(), "invalid multibulk length"),
        ("*1\r\n$536870913\r\n".into(), "invalid bulk length"),
        ("*1\r\n$-9223372036854775808\r\n".into(), "invalid bulk length"),
        ("x".repeat(65_537), "too big inline request"),
    ] {
        let mut client = capped.server.client();
        client.write(request.as_bytes());
        assert!(client.read().text().contains(text), "{text}");
        assert!(client.is_closed());
    }
    let mut client = capped.server.client();
    let _ = client.0.get_mut().write_all(&encode(&["SET", "a", &"x".repeat(8 << 20)]));
    assert!(client.is_closed());
    capped.client.expect("DBSIZE", ":0");
    capped.expect_unharmed();
}

#[test]
fn a_declared_length_takes_no_memory_until_its_bytes_come() {
    let mut capped = Capped::start("");
    let declare = |_| {
        let mut client = capped.server.client();
        client.write(b"PING\r\n*2147483647\r\n$536870912\r\nx");
        assert_eq!(client.read().text(), "PONG");
        client
    };
    let clients: Vec<_> = (0..50).map(declare).collect();
    assert_eq!(capped.client.info("connected_clients"), (clients.len() + 1).to_string());
    capped.expect_unharmed();
}

#[test]
fn clients_that_never_read_are_closed_at_their_limits() {
    let value = "x".repeat(10_000);
    for flags in ["--client-output-buffer-limit 'normal 4mb 0 0'", "--maxmemory-clients 16mb"] {
        let mut capped = Capped::start(flags);
        let (mut reader, mut listener) = (capped.server.client(), capped.server.client());
        capped.client.call_words(&["RPUSH", "list", &value]);
        listener.call("SUBSCRIBE channel");
        // It asks for a gigabyte.
        let _ = reader.0.get_mut().write_all(&encode(&["LINDEX", "list", "0"]).repeat(100_000));
        while capped.client.call_words(&["PUBLISH", "channel", &value]).integer() == 1 {}
        eventually("both are closed", || capped.client.info("connected_clients") == "1");
        capped.expect_unharmed();
    }
}

/// Leaves the server no descriptor to open, until those of the returned clients are closed.
fn exhaust_descriptors(capped: &mut Capped) -> Vec<Client> {
    let open_count =
        fs::read_dir(format!("/proc/{}/fd", capped.server.child.id())).unwrap().count();
    capped.server.set_limit("nofile", open_count + 10);
    let clients = (0..20).map(|_| capped.server.client()).collect();
    let says_why =
        || capped.server.log().contains("Cannot accept a connection: Too many open files");
    eventually("it cannot accept", says_why);
    clients
}

#[test]
fn without_descriptors_new_clients_wait_and_the_others_are_served() {
    let mut capped = Capped::start("");
    capped.client.expect("SET a 1", "+OK");
    let mut clients = exhaust_descriptors(&mut capped);
    let mut last = clients.pop().unwrap();
    last.send("GET a");
    capped.client.expect("INCR a", ":2");
    drop(clients);
    assert_eq!(last.read().text(), "2");
    capped.expect_unharmed();
}

#[test]
fn without_descriptors_saves_and_rewrites_fail_until_there_are_some() {
    let flags = "--save '1 1' --appendonly yes --stop-writes-on-bgsave-error no";
    let mut capped = Capped::start(flags);
    capped.client.call_each(&["DEBUG CLOCK FREEZE", "SET before 1"]);
    let clients = exhaust_descriptors(&mut capped);
    for (line, field, job) in [
        ("BGSAVE", "rdb_last_bgsave_status", "Saving"),
        ("BGREWRITEAOF", "aof_last_bgrewrite_status", "Rewriting"),
    ] {
        capped.client.call(line);
        eventually(field, || capped.client.info(field) == "err");
        let says_why = |line: &str| line.contains(job) && line.contains("Too many open files");
        assert!(capped.server.log().lines().any(says_why), "{}", capped.server.log());
    }
    assert!(capped.client.call("SAVE").is_error());
    capped.client.expect("SET during 1", "+OK");
    capped.client.expect("WAITAOF 1 0 0", "*[:1 :0]");

    drop(clients);
    eventually("both succeed", || {
        capped.client.call("DEBUG CLOCK ADVANCE 60000");
        capped.client.call("BGREWRITEAOF");
        !capped.client.call("INFO persistence").text().contains("status:err")
    });
    capped.expect_unharmed();
    capped.server.restart(flags);
    capped.server.client().expect("EXISTS before during", ":2");
}
