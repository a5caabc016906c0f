//! Connections: transports, framing, and clients that misbehave.

use std::{
    io::{BufReader, Write},
    net::Shutdown,
    os::unix::net::UnixStream,
};

use crate::support::{Client, Embedded, Value, encode, eventually};

#[test]
fn a_unix_socket_serves_and_is_removed_at_the_end() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("socket");
    let server = Embedded::start(&format!("--unixsocket {}", path.display()));
    let mut socket = UnixStream::connect(&path).unwrap();
    socket.write_all(b"ECHO hello\r\n").unwrap();
    assert_eq!(Value::read(&mut BufReader::new(socket)).unwrap().text(), "hello");
    drop(server);
    assert!(!path.exists());
}

#[test]
fn ipv6_serves() {
    let server = Embedded::start("--bind ::1");
    assert!(server.address().is_ipv6());
    server.client().expect("PING", "+PONG");
}

#[test]
fn the_port_can_change_and_a_taken_one_is_refused() {
    let (server, other) = (Embedded::start(""), Embedded::start(""));
    let mut client = server.client();
    assert!(client.call(&format!("CONFIG SET port {}", other.address().port())).is_error());
    server.client().expect("PING", "+PONG");
    client.expect("CONFIG SET port auto", "+OK");
    let port = client.info("tcp_port").parse().unwrap();
    Client::connect((server.address().ip(), port).into()).expect("PING", "+PONG");
}

#[test]
fn a_request_may_arrive_a_byte_at_a_time() {
    let server = Embedded::start("");
    let (mut client, mut other) = (server.client(), server.client());
    for byte in encode(&["ECHO", "in pieces"]) {
        client.write(&[byte]);
        other.expect("PING", "+PONG");
    }
    assert_eq!(client.read().text(), "in pieces");
}

#[test]
fn a_huge_pipeline_sent_before_any_read_does_not_deadlock() {
    let server = Embedded::start("");
    let mut client = server.client();
    let payload = "x".repeat(1000);
    client.write(&encode(&["ECHO", &payload]).repeat(30_000));
    (0..30_000).for_each(|_| assert_eq!(client.read().bytes(), payload.as_bytes()));
}

#[test]
fn a_client_that_has_stopped_sending_still_gets_its_replies() {
    let server = Embedded::start("");
    let mut client = server.client();
    client.expect("SETRANGE big 9999999 x", ":10000000");
    client.write(b"GET big\r\nPING\r\n");
    client.0.get_ref().shutdown(Shutdown::Write).unwrap();
    assert_eq!(client.read().bytes().len(), 10_000_000);
    assert_eq!(client.read().text(), "PONG");
    assert!(client.is_closed());
}

#[test]
fn a_reply_sent_by_reference_is_not_changed_by_later_writes() {
    let server = Embedded::start("");
    let mut client = server.client();
    client.expect("SETRANGE big 99999 a", ":100000");
    client.write(b"GET big\r\nSETRANGE big 99999 b\r\nGET big\r\n");
    assert_eq!(
        [client.read(), client.read(), client.read()].map(|reply| reply.bytes().last().copied()),
        [b'a', b'0', b'b'].map(Some)
    );
}

#[test]
fn malformed_input_closes_that_connection_only() {
    let server = Embedded::start("");
    let mut bystander = server.client();
    for (input, cause) in [
        ("*x\r\n", "invalid multibulk length"),
        ("*3000000000\r\n", "invalid multibulk length"),
        ("*1\r\n$600000000\r\n", "invalid bulk length"),
        ("*1\r\nPING\r\n", "expected '$', got 'P'"),
        ("ECHO \"open\r\n", "unbalanced quotes in request"),
    ] {
        let mut client = server.client();
        client.write(format!("PING\r\n{input}").as_bytes());
        assert_eq!(client.read().text(), "PONG");
        assert_eq!(client.read().text(), format!("ERR Protocol error: {cause}"));
        assert!(client.is_closed());
        bystander.expect("PING", "+PONG");
    }
}

#[test]
fn a_password_guards_every_command_and_applies_within_a_pipeline() {
    let server = Embedded::start("--requirepass secret");
    let mut client = server.client();
    client.expect("GET a", "-NOAUTH Authentication required.");
    client.expect("AUTH wrong", "-WRONGPASS invalid username-password pair or user is disabled.");
    client.write(&[encode(&["AUTH", "secret"]), encode(&["EXISTS"; 20])].concat());
    assert_eq!([client.read().text(), client.read().text()], ["OK", "0"]);
}

#[test]
fn connections_past_maxclients_are_refused() {
    let server = Embedded::start("--maxclients 1");
    let mut first = server.client();
    first.expect("PING", "+PONG");
    assert_eq!(server.client().read().text(), "ERR max number of clients reached");
    first.expect("PING", "+PONG");
}

#[test]
fn a_client_that_has_hung_up_leaves_its_place_to_the_next() {
    // With I/O threads, as in Redis, the news of a hang-up may come after the next connection.
    let server = Embedded::start("--maxclients 1 --io-threads 1");
    (0..300).for_each(|_| server.client().expect("PING", "+PONG"));
}

#[test]
fn a_client_that_never_reads_is_cut_off_at_its_output_limit() {
    let server = Embedded::start("--client-output-buffer-limit normal 20mb 0 0");
    let (mut hoarder, mut observer) = (server.client(), server.client());
    hoarder.expect("SETRANGE big 999999 x", ":1000000");
    hoarder.write(&b"GET big\r\n".repeat(100));
    eventually("it is cut off", || {
        observer.info("client_output_buffer_limit_disconnections") == "1"
    });
    assert_eq!(observer.info("connected_clients"), "1");
}
