use cinnabar::Server;

use super::Node;
use crate::support::{Client, config, eventually};

#[test]
fn after_a_promotion_the_others_go_on_without_a_snapshot() {
    let mut old = Node::start("");
    let (mut new, mut sibling) = (old.add_replica(""), old.add_replica(""));
    let mut further = new.add_replica("");
    old.call_each(&["SELECT 1", "SET a 1 EX 1000"]);
    old.expect("WAIT 2 0", ":2");
    new.catch_up_with(&mut old);
    new.expect("REPLICAOF NO ONE", "+OK");
    new.expect("INCR n", ":1");

    let mut waiter = old.server.client();
    waiter.send("BLPOP missing 0");
    old.await_info("blocked_clients:1");
    old.follow(new.server.address());
    sibling.follow(new.server.address());
    assert!(waiter.read().text().starts_with("UNBLOCKED"));
    new.call("DEBUG CLOCK ADVANCE 2000000");
    eventually("the new primary expires keys", || new.info("expired_keys") == "1");
    [&mut old, &mut sibling, &mut further]
        .into_iter()
        .for_each(|replica| replica.expect_copy_of(&mut new));
    assert_eq!(new.sync_counts(), [1, 3]);
}

#[test]
fn a_former_primary_with_writes_of_its_own_needs_a_snapshot() {
    for in_transaction in [false, true] {
        let mut old = Node::start("");
        let mut new = old.add_replica("");
        new.expect("REPLICAOF NO ONE", "+OK");
        new.call(&format!("SET kept {}", "x".repeat(200)));
        let follow = format!("SLAVEOF 127.0.0.1 {}", new.server.address().port());
        let lines = ["MULTI", "SET lost 1", &follow, "EXEC"];
        old.call_each(&lines[if in_transaction { 0..4 } else { 1..3 }]);
        old.expect_copy_of(&mut new);
        assert_eq!(new.sync_counts(), [1, 0]);
    }
}

#[test]
fn failover_holds_writes_until_the_two_have_traded_places() {
    let mut old = Node::start("");
    let (mut new, port) = (old.add_replica(""), old.server.address().port());
    new.expect("CLIENT PAUSE 60000 WRITE", "+OK");
    old.call("INCR n");
    old.expect("FAILOVER", "+OK");
    assert_eq!(old.info("master_failover_state"), "waiting-for-sync");
    old.expect_error("REPLICAOF NO ONE", "ERR REPLICAOF not allowed while failing over");
    let mut writer = old.server.client();
    writer.send("INCR n");
    old.await_info("blocked_clients:1");
    old.expect("CLIENT UNPAUSE", "+OK");
    new.expect("CLIENT UNPAUSE", "+OK");
    assert!(writer.read().text().starts_with("READONLY"));
    new.expect("INCR n", ":2");
    old.expect_copy_of(&mut new);
    assert_eq!(new.sync_counts(), [0, 1]);
    let role = new.call("ROLE");
    assert_eq!(role.items()[2].items()[0].items()[1].text(), port.to_string());
    assert_eq!(old.call("ROLE").items()[3].text(), "connected");
}

#[test]
fn a_failover_that_cannot_finish_leaves_the_primary_in_place_unless_forced() {
    let mut old = Node::start("");
    let mut new = old.add_replica("");
    let force = format!("FAILOVER TO 127.0.0.1 {} TIMEOUT 1 FORCE", new.server.address().port());
    new.expect("CLIENT PAUSE 60000 WRITE", "+OK");
    old.call("INCR n");
    ["FAILOVER", "FAILOVER ABORT", "FAILOVER TIMEOUT 5"]
        .into_iter()
        .for_each(|line| old.expect(line, "+OK"));
    old.expect("INCR n", ":2");

    new.expect("ACL SETUSER default -psync", "+OK");
    old.expect(&force, "+OK");
    old.expect("INCR n", ":3");

    new.call_each(&["ACL SETUSER default +psync", "CLIENT UNPAUSE"]);
    new.expect_copy_of(&mut old);
    new.expect("CLIENT PAUSE 60000 WRITE", "+OK");
    old.call("INCR n");
    old.expect(&force, "+OK");
    new.await_info("role:master");
    old.expect_copy_of(&mut new);
}

#[test]
fn config_rewrite_keeps_the_role() {
    let (mut primary, directory) = (Node::start(""), tempfile::tempdir().unwrap());
    let (path, port) = (directory.path().join("cinnabar.conf"), primary.server.address().port());
    std::fs::write(&path, "bind 127.0.0.1\nport auto\n").unwrap();
    let restart_after = |line: &str| {
        let start = || {
            let args = [path.to_str().unwrap(), "--port", "auto"];
            let server = Server::start(config(args)).unwrap();
            (Client::connect(server.address().unwrap()), server)
        };
        let (mut client, server) = start();
        client.call_each(&["MULTI", line, "CONFIG REWRITE", "CLIENT KILL TYPE normal"]);
        client.expect("EXEC", "*[+OK +OK :0]");
        drop(server);
        start()
    };
    restart_after(&format!("SLAVEOF 127.0.0.1 {port}")).0.catch_up_with(&mut primary);
    assert_eq!(restart_after("SLAVEOF NO ONE").0.info("role"), "master");
}
