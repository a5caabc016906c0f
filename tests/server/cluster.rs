//! The one-node cluster: what it announces, and what it refuses.

use cinnabar::{Config, Server};

use crate::support::{Embedded, Process};

const SINGLE: &str = "--cluster-enabled single";

#[test]
fn it_announces_the_address_that_the_client_reached() {
    let server = Embedded::start(SINGLE);
    let (mut client, port) = (server.client(), server.address().port());
    let id = client.call("CLUSTER MYID").text();
    client
        .expect("CLUSTER SLOTS", &format!(r#"*[*[:0 :16383 *["127.0.0.1" :{port} "{id}" *[]]]]"#));
    let line = format!("{id} 127.0.0.1:{port}@0 myself,master - 0 0 0 connected 0-16383\n");
    assert_eq!(client.call("CLUSTER NODES").text(), line);
    client.expect(&format!("CLUSTER REPLICAS {id}"), "*[]");
    assert_eq!([client.info("redis_mode"), client.info("cluster_enabled")], ["cluster", "1"]);
    assert!(client.call("HELLO").to_string().contains(r#""mode" "cluster""#));
}

#[test]
fn the_announced_address_can_change_while_it_runs() {
    let server = Embedded::start(SINGLE);
    let mut client = server.client();
    let id = client.call("CLUSTER MYID").text();
    client.expect("CONFIG SET cluster-announce-ip 192.0.2.1 cluster-announce-port 7000", "+OK");
    client.expect("CONFIG SET cluster-announce-hostname db.test", "+OK");
    assert!(client.call("CLUSTER NODES").text().contains(" 192.0.2.1:7000@0,db.test "));
    for (preferred, endpoint, others) in [
        ("ip", r#""192.0.2.1""#, r#""hostname" "db.test""#),
        ("hostname", r#""db.test""#, r#""ip" "192.0.2.1""#),
    ] {
        client.expect(&format!("CONFIG SET cluster-preferred-endpoint-type {preferred}"), "+OK");
        let node = format!(r#"*[{endpoint} :7000 "{id}" *[{others}]]"#);
        client.expect("CLUSTER SLOTS", &format!("*[*[:0 :16383 {node}]]"));
    }
    let node = format!(
        r#""id" "{id}" "port" :7000 "ip" "192.0.2.1" "endpoint" "db.test" "hostname" "db.test" "role" "master" "replication-offset" :0 "health" "online""#
    );
    client.expect("CLUSTER SHARDS", &format!(r#"*[*["slots" *[:0 :16383] "nodes" *[*[{node}]]]]"#));
}

#[test]
fn a_restart_keeps_the_id_and_what_a_script_wrote_across_slots() {
    let mut server = Process::cinnabar(SINGLE);
    let id = server.client().call("CLUSTER MYID");
    let script = r#"EVAL "redis.call('set', 'a', 1) return redis.call('incr', 'b')" 0"#;
    server.client().expect(script, ":1");
    server.restart(SINGLE);
    assert_eq!(server.client().call("CLUSTER MYID"), id);
    server.client().expect("DBSIZE", ":2");
}

#[test]
fn what_needs_several_nodes_is_refused() {
    let server = Embedded::start(SINGLE);
    let refusal = server.client().call("CLUSTER DELSLOTS 1").to_string();
    assert!(refusal.starts_with("-ERR CLUSTER DELSLOTS is not supported"), "{refusal}");

    let sharded = Config::from_args(["--cluster-enabled", "yes"]).err().unwrap();
    assert!(sharded.to_string().contains(r#"use "single""#), "{sharded}");

    let replicaof = format!("--replicaof 127.0.0.1 {}", server.address().port());
    let replica = Config::from_args([SINGLE, "--port auto", "--bind 127.0.0.1", &replicaof]);
    assert!(Server::start(replica.unwrap()).err().unwrap().to_string().contains("replicaof"));
}
