use std::fs;

use super::{
    Node, logging_in,
    stand_ins::{fake_replica, next_command},
};
use crate::support::{eventually, tls};

#[test]
fn a_replica_gets_the_data_and_the_writes_made_during_its_snapshot() {
    let mut primary = Node::start("");
    primary.expect("DEBUG POPULATE 20000", "+OK");
    primary.call("FUNCTION LOAD \"#!lua name=l\\nredis.register_function{function_name='f', callback=function() return 7 end, flags={'no-writes'}}\"");
    let mut replica = Node::start("");
    replica.expect("SET own 1", "+OK");
    replica.follow(primary.server.address());
    let mut count = 0;
    while count < 50 || replica.info("master_link_status") != "up" {
        count += 1;
        primary.call(&format!("SELECT {}", count % 3));
        primary.call(&format!("APPEND key:{} x", count * 97 % 20000));
    }
    replica.expect_copy_of(&mut primary);
    replica.expect("FCALL f 0", ":7");
    assert_eq!(primary.sync_counts(), [1, 0]);
}

#[test]
fn a_broken_link_goes_on_from_the_backlog_while_that_reaches() {
    let mut primary = Node::start("--repl-backlog-size 20kb");
    let mut replica = primary.add_replica("");
    primary.expect("SELECT 5", "+OK");
    for (size, counts) in [(10, [1, 1]), (10, [1, 2]), (900_000, [2, 2])] {
        let write = format!("APPEND a {}", "x".repeat(size));
        primary.call_each(&["MULTI", "CLIENT KILL TYPE replica", &write, "EXEC"]);
        replica.expect_copy_of(&mut primary);
        assert_eq!(primary.sync_counts(), counts);
    }
    replica.expect("CLIENT KILL TYPE master", ":1");
    primary.call("INCR n");
    replica.expect_copy_of(&mut primary);
    assert_eq!(primary.sync_counts(), [2, 3]);
}

#[test]
fn each_effect_reaches_only_those_that_it_is_meant_for() {
    let directory = tempfile::tempdir().unwrap();
    let mut primary = Node::start(&logging_in(&directory));
    let mut link = fake_replica(primary.server.address());
    primary.call("PUBLISH news hello");
    primary.call(
        "EVAL \"for targets, key in ipairs{'logged', 'replicated', 'both'} do redis.set_repl(targets) \
         redis.call('INCR', key) end redis.set_repl(0) redis.call('INCR', 'neither')\" 0",
    );
    primary.call("INCR last");
    let heard = [(); 7].map(|()| next_command(&mut link)).join("; ");
    assert_eq!(
        heard,
        "SELECT 0; PUBLISH news hello; MULTI; INCR replicated; INCR both; EXEC; INCR last"
    );
    primary.expect("DEBUG LOADAOF", "+OK");
    primary.expect("EXISTS logged both last", ":3");
    primary.expect("DBSIZE", ":3");
    for file in fs::read_dir(directory.path().join("appendonlydir")).unwrap() {
        assert!(
            !String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap()).contains("hello")
        );
    }
    // What only the log has must not count in the offset that WAIT waits for.
    let _replica = primary.add_replica("");
    primary.call("EVAL \"redis.set_repl(redis.REPL_AOF) redis.call('INCR', 'logged')\" 0");
    primary.call("INCR last");
    primary.expect("WAIT 1 0", ":1");
}

#[test]
fn wait_counts_the_replicas_that_have_applied_or_synced_a_write() {
    let directory = tempfile::tempdir().unwrap();
    let mut primary = Node::start("");
    let (mut plain, _logging) =
        (primary.add_replica(""), primary.add_replica(&logging_in(&directory)));
    primary.call("INCR n");
    primary.expect("WAIT 2 0", ":2");
    primary.expect("WAITAOF 0 1 0", "*[:0 :1]");
    primary.expect("WAITAOF 0 2 1", "*[:0 :1]");

    plain.expect("CLIENT PAUSE 60000 WRITE", "+OK");
    primary.call("INCR n");
    primary.expect("WAIT 1 0", ":1");
    primary.expect("WAIT 2 20", ":1");
    primary.server.client().expect("WAIT 2 0", ":2");
    primary.send("WAIT 2 0");
    plain.expect("CLIENT UNPAUSE", "+OK");
    assert_eq!(primary.read().integer(), 2);
    plain.expect_error("WAIT 0 0", "ERR WAIT cannot be used with replica");
}

#[test]
fn writes_need_min_replicas_to_write() {
    let mut primary = Node::start("--min-replicas-to-write 1");
    for line in ["SET a 1", "EVAL \"redis.call('SET', 'a', 1)\" 0", "EVAL \"#!lua\\nreturn 1\" 0"] {
        primary.expect_error(line, "NOREPLICAS");
    }
    primary.expect("EXISTS a", ":0");
    let replica = primary.add_replica("--min-replicas-to-write 1");
    primary.await_info("min_slaves_good_slaves:1");
    primary.expect("MULTI", "+OK");
    primary.expect("SET a 1", "+QUEUED");
    drop(replica);
    primary.server.client().await_info("min_slaves_good_slaves:0");
    primary.expect_error("EXEC", "EXECABORT Transaction discarded because of: NOREPLICAS");
}

#[test]
fn a_replica_that_never_reads_its_snapshot_holds_up_no_writer_and_is_closed_at_its_limit() {
    let mut primary =
        Node::start("--rdbcompression no --client-output-buffer-limit replica 64mb 0 0");
    primary.expect("DEBUG POPULATE 300 key 100000", "+OK");
    primary.expect("SELECT 1", "+OK");
    primary.expect("SETRANGE large 1000000 x", ":1000001");
    let mut stalled = primary.server.client();
    stalled.expect("REPLCONF capa eof", "+OK");
    stalled.send("PSYNC ? -1");
    primary.await_info("state=send_bulk");
    primary.expect("APPEND large x", ":1000002");

    primary.call("CONFIG SET client-output-buffer-limit \"replica 1mb 0 0\"");
    primary.call(&format!("SET other {}", "x".repeat(1 << 20)));
    primary.await_info("connected_slaves:0");
    assert_eq!(primary.info("client_output_buffer_limit_disconnections"), "1");
}

#[test]
fn a_silent_replica_is_pinged_and_then_closed() {
    let mut primary = Node::start("--repl-ping-replica-period 1 --repl-timeout 1");
    let mut listener = fake_replica(primary.server.address());
    let mut silent = primary.server.client();
    silent.send(&format!("PSYNC {} 1", primary.info("master_replid")));
    silent.read();
    assert_eq!(next_command(&mut listener), "PING");
    eventually("it is closed", || silent.is_closed());
    assert_eq!(primary.info("connected_slaves"), "1");
}

#[test]
fn a_replica_logs_in_and_announces_its_address() {
    let mut primary = Node::start("--requirepass secret --user copier on >other +psync +replconf");
    primary.expect("AUTH secret", "+OK");
    let mut replica =
        Node::start("--masterauth wrong --replica-announce-ip a.example --replica-announce-port 7");
    replica.follow(primary.server.address());
    replica.await_info("master_link_error:the primary refuses masterauth: -WRONGPASS");
    replica.expect("CONFIG SET masteruser copier masterauth other", "+OK");
    replica.catch_up_with(&mut primary);
    primary.await_info("slave0:ip=a.example,port=7,state=online");
    assert!(primary.call("CLIENT LIST TYPE replica").text().contains("flags=S"));
}

#[test]
fn a_link_may_use_tls_and_then_checks_the_certificate() {
    let server = tls::start("");
    let (mut primary, port) = (server.client(), tls::port(&server));
    primary.expect("DEBUG POPULATE 5000", "+OK");
    // That certificate is no authority, so it vouches for nobody.
    let flags = format!("{} --tls-ca-cert-file '{}'", tls::flags(), tls::fixture("ann.crt"));
    let mut replica =
        Node::start(&format!("{flags} --tls-replication yes --replicaof 127.0.0.1 {port}"));
    replica.await_info("master_link_error:invalid peer certificate");
    replica.call_words(&["CONFIG", "SET", "tls-ca-cert-file", &tls::fixture("ca.crt")]);
    replica.expect_copy_of(&mut primary);
    primary.call("INCR n");
    primary.expect("WAIT 1 0", ":1");

    replica.expect("CONFIG SET tls-port 0", "+OK");
    replica.expect("CLIENT KILL TYPE master", ":1");
    primary.await_info(&format!("port={},state=online", replica.info("tcp_port")));
}
