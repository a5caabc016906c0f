//! Clients that wait for a list.

use crate::support::{Client, Embedded, eventually};

struct Scene {
    server: Embedded,
    other: Client,
}

impl Scene {
    fn new() -> Self {
        let server = Embedded::frozen("");
        Self { other: server.client(), server }
    }

    fn waiting_count(&mut self) -> usize {
        self.other.info("blocked_clients").parse().unwrap()
    }

    /// Sends lines of which one blocks, and waits until it has.
    fn block(&mut self, client: &mut Client, lines: &str) {
        let count = self.waiting_count();
        client.write(format!("{lines}\n").as_bytes());
        eventually("the client blocks", || self.waiting_count() == count + 1);
    }

    fn waiter(&mut self, lines: &str) -> Client {
        let mut client = self.server.client();
        self.block(&mut client, lines);
        client
    }

    fn transaction(&mut self, lines: &[&str]) {
        self.other.expect("MULTI", "+OK");
        lines.iter().for_each(|line| self.other.expect(line, "+QUEUED"));
        assert!(!self.other.call("EXEC").items().iter().any(|reply| reply.is_error()));
    }
}

/// A reply's strings and integers, without their types.
fn words(client: &mut Client) -> String {
    let reply = client.read().to_string();
    let words =
        reply.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

#[test]
fn waiters_are_served_in_the_order_they_came() {
    let mut scene = Scene::new();
    let lines = ["BLPOP q 0", "BRPOP other q q 0", "BLMPOP 0 1 q LEFT COUNT 2", "BLPOP q 0"];
    let mut waiters = lines.map(|line| scene.waiter(line));
    scene.other.expect("RPUSH q a b c d", ":4");
    assert_eq!(waiters[..3].iter_mut().map(words).collect::<Vec<_>>(), ["q a", "q d", "q b c"]);

    scene.block(&mut waiters[0], "BLPOP q 0");
    scene.other.expect("RPUSH q e f g", ":3");
    assert_eq!([words(&mut waiters[3]), words(&mut waiters[0])], ["q e", "q f"]);
    scene.other.expect("RPUSH other x", ":1");
    scene.other.expect("EXISTS q other", ":2");
    assert_eq!(scene.other.info("total_blocking_keys"), "0");
}

#[test]
fn a_waiter_is_served_before_the_pushers_next_command() {
    let mut scene = Scene::new();
    let mut waiter = scene.waiter("BLPOP q 0");
    scene.other.write(b"RPUSH q a\nLLEN q\n");
    assert_eq!(
        [words(&mut scene.other), words(&mut scene.other), words(&mut waiter)],
        ["1", "0", "q a"]
    );
}

#[test]
fn a_timeout_comes_neither_early_nor_late() {
    let mut scene = Scene::new();
    let mut waiters =
        ["BLPOP q 1.5", "BLMOVE q to LEFT LEFT 1.5", "BLPOP q 0"].map(|line| scene.waiter(line));
    scene.other.expect("DEBUG CLOCK ADVANCE 1000", "+OK");
    // A wake-up that finds nothing must not start the timeout again.
    scene.transaction(&["RPUSH q a", "DEL q"]);
    scene.other.expect("DEBUG CLOCK ADVANCE 500", "+OK");
    assert_eq!(scene.waiting_count(), 3);
    scene.other.expect("DEBUG CLOCK ADVANCE 1", "+OK");
    let nothing = scene.other.call("LPOP q 1").to_string();
    assert!(waiters[..2].iter_mut().all(|waiter| waiter.read().to_string() == nothing));
    scene.other.expect("RPUSH q b", ":1");
    assert_eq!(words(&mut waiters[2]), "q b");
}

#[test]
fn a_served_waiter_leaves_no_timeout_behind() {
    let mut scene = Scene::new();
    let mut waiter = scene.waiter("BLPOP q 1");
    scene.other.expect("RPUSH q a", ":1");
    assert_eq!(words(&mut waiter), "q a");
    scene.block(&mut waiter, "BLPOP q 0");
    scene.other.expect("DEBUG CLOCK ADVANCE 5000", "+OK");
    scene.other.expect("RPUSH q b", ":1");
    assert_eq!(words(&mut waiter), "q b");
}

#[test]
fn waiters_see_only_the_end_of_a_transaction() {
    let mut scene = Scene::new();
    let mut waiter = scene.waiter("BLPOP q 0");
    scene.transaction(&["RPUSH q a", "DEL q", "SET q text"]);
    scene.transaction(&["DEL q", "RPUSH q a", "PEXPIRE q 1", "DEBUG CLOCK ADVANCE 5"]);
    assert_eq!(scene.waiting_count(), 1);
    scene.transaction(&["BLPOP q 0", "LPUSH q a", "LPUSH q b"]);
    assert_eq!(words(&mut waiter), "q b");
}

#[test]
fn a_list_that_arrives_whole_wakes_waiters() {
    for arrival in ["SWAPDB 0 1", "MOVE q 1", "COPY q q DB 1"] {
        let mut scene = Scene::new();
        let mut waiter = scene.waiter("SELECT 1\nBLPOP q 0");
        scene.other.expect("RPUSH q a", ":1");
        assert_eq!(scene.waiting_count(), 1);
        scene.other.call(arrival);
        assert_eq!([words(&mut waiter), words(&mut waiter)], ["OK", "q a"], "{arrival}");
    }
    for arrival in ["RENAME source q", "SORT source STORE q"] {
        let mut scene = Scene::new();
        let mut waiter = scene.waiter("BLPOP q 0");
        scene.other.expect("FLUSHALL", "+OK");
        scene.other.expect("RPUSH source 7", ":1");
        scene.other.call(arrival);
        assert_eq!(words(&mut waiter), "q 7", "{arrival}");
    }
}

#[test]
fn an_element_travels_along_a_chain_of_moves_and_round_a_circle() {
    let mut scene = Scene::new();
    let lines = [
        "BLMOVE c a LEFT LEFT 0",
        "BRPOPLPUSH b c 0",
        "BLMOVE a b LEFT RIGHT 0",
        "BLMOVE a end LEFT LEFT 0",
    ];
    let mut waiters = lines.map(|line| scene.waiter(line));
    scene.other.expect("RPUSH a x", ":1");
    assert_eq!(waiters.each_mut().map(words), ["x"; 4]);
    scene.other.expect("EXISTS a b c", ":0");
    scene.other.expect("LLEN end", ":1");
}

#[test]
fn a_move_to_the_wrong_type_leaves_the_element_for_the_next_waiter() {
    let mut scene = Scene::new();
    scene.other.expect("SET text 1", "+OK");
    let [mut mover, mut next] = ["BRPOPLPUSH q text 0", "BLPOP q 0"].map(|line| scene.waiter(line));
    scene.other.expect("RPUSH q a", ":1");
    assert!(words(&mut mover).starts_with("WRONGTYPE"));
    assert_eq!(words(&mut next), "q a");
}

#[test]
fn a_waiter_that_has_gone_takes_nothing() {
    let mut scene = Scene::new();
    let [gone, mut staying] =
        ["BLPOP q 1\nSET behind 1", "BLPOP q 0"].map(|line| scene.waiter(line));
    drop(gone);
    eventually("the server notices", || scene.waiting_count() == 1);
    scene.other.expect("RPUSH q a b", ":2");
    assert_eq!(words(&mut staying), "q a");
    scene.other.expect("DEBUG CLOCK ADVANCE 2000", "+OK");
    scene.other.expect("EXISTS q behind", ":1");
}

#[test]
fn commands_behind_a_blocked_one_wait_their_turn() {
    let mut scene = Scene::new();
    let mut waiter = scene.waiter("INCR n\nBLPOP q 0\nINCR n\nBLPOP q 1");
    assert_eq!(words(&mut waiter), "1");
    waiter.write("INCR n\n".repeat(1000).as_bytes());
    scene.other.expect("INCRBY n 0", ":1");
    scene.other.expect("RPUSH q a", ":1");
    assert_eq!([words(&mut waiter), words(&mut waiter)], ["q a", "2"]);
    scene.other.expect("INCRBY n 0", ":2");
    scene.other.expect("DEBUG CLOCK ADVANCE 1001", "+OK");
    waiter.read();
    assert!((3..=1002).all(|count| waiter.read().integer() == count));
}

#[test]
fn a_waiter_that_would_write_sits_out_a_pause() {
    let mut scene = Scene::new();
    scene.transaction(&["XADD s 1 a b", "XGROUP CREATE s g 0", "XREADGROUP GROUP g c STREAMS s >"]);
    let [mut claimer, mut popper] =
        ["XREADGROUP GROUP g d BLOCK 0 CLAIM 500 STREAMS s >", "BLPOP q 0"]
            .map(|line| scene.waiter(line));
    scene.transaction(&["RPUSH q a", "CLIENT PAUSE 2000 WRITE"]);
    scene.other.expect("DEBUG CLOCK ADVANCE 1000", "+OK");
    scene.other.expect("LLEN q", ":1");
    scene.other.expect("XPENDING s g - + 9 d", "*[]");
    scene.other.expect("DEBUG CLOCK ADVANCE 1001", "+OK");
    assert_eq!(words(&mut popper), "q a");
    assert!(words(&mut claimer).starts_with("s 1 0 a b"));
}

#[test]
fn a_waiter_is_refused_what_a_new_request_would_be() {
    for (setting, code) in [("maxmemory 1", "OOM"), ("min-replicas-to-write 1", "NOREPLICAS")] {
        let mut scene = Scene::new();
        let mut waiter = scene.waiter("BLMOVE q r LEFT LEFT 0");
        scene.transaction(&["RPUSH q a", &format!("CONFIG SET {setting}")]);
        assert!(waiter.read().text().starts_with(code));
        scene.other.expect("LLEN q", ":1");
    }
}

#[test]
fn what_holds_for_one_request_ends_with_its_wait() {
    for ending in ["RPUSH q a", "DEBUG CLOCK ADVANCE 2000"] {
        let mut scene = Scene::new();
        let mut skipper = scene.waiter("CLIENT REPLY SKIP\nBLPOP q 1");
        scene.other.call(ending);
        skipper.expect("PING", "+PONG");

        let mut cacher = scene.server.client();
        cacher.call_each(&["HELLO 3", "CLIENT TRACKING ON OPTOUT", "CLIENT CACHING NO"]);
        scene.block(&mut cacher, "BLPOP q 1");
        scene.other.call(ending);
        cacher.read();
        cacher.call("GET k");
        scene.other.call("SET k 1");
        assert_eq!(cacher.call("PING").items()[0].text(), "invalidate");
    }
}

#[test]
fn removing_entries_runs_no_waiting_reader_again() {
    let mut scene = Scene::new();
    scene.transaction(&["XADD s 1 a b", "XADD s 2 a b"]);
    let _reader = scene.waiter("XREAD BLOCK 0 STREAMS s $");
    let lookups = scene.other.info("keyspace_hits");
    scene.other.call_each(&["XDEL s 1", "XTRIM s MAXLEN 0", "EXPIRE s 100", "PERSIST s"]);
    assert_eq!(scene.other.info("keyspace_hits"), lookups);
}
