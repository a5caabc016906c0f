//! Messages and invalidations among several clients, and the limits on their output.

use crate::support::{Client, Embedded, eventually};

#[track_caller]
fn hears(client: &mut Client, message: &str) {
    assert_eq!(client.read().to_string(), message);
}

fn resp3_client(server: &Embedded, command: &str) -> Client {
    let mut client = server.client();
    client.call("HELLO 3");
    assert!(!client.call(command).is_error(), "{command}");
    client
}

/// Publishes to `news` until this much waits behind the subscriber's socket.
fn back_up(publisher: &mut Client, size: usize) {
    let (payload, backlog) = (vec![b'x'; 64 << 10], |line: String| {
        line.split(" omem=").nth(1).unwrap().split(' ').next().unwrap().parse::<usize>().unwrap()
    });
    while backlog(publisher.call("CLIENT LIST TYPE pubsub").text()) < size {
        publisher.call_words(&[&b"PUBLISH"[..], b"news", &payload]);
    }
}

#[test]
fn small_and_shared_messages_reach_both_protocols_in_order() {
    let server = Embedded::start("");
    let (mut old, mut new) = (server.client(), resp3_client(&server, "PSUBSCRIBE n*"));
    old.call("SUBSCRIBE news");
    let payloads = [1, 100_000, 2047, 2048, 0].map(|len| "x".repeat(len));
    let mut publisher = server.client();
    for payload in &payloads {
        assert_eq!(publisher.call_words(&["PUBLISH", "news", payload]).integer(), 2);
    }
    for payload in &payloads {
        hears(&mut old, &format!(r#"*["message" "news" "{payload}"]"#));
        hears(&mut new, &format!(r#">["pmessage" "n*" "news" "{payload}"]"#));
    }
}

#[test]
fn more_subscribers_than_a_turn_serves_all_hear_with_no_further_request() {
    let server = Embedded::start("");
    let mut subscribers: Vec<_> = (0..300).map(|_| server.client()).collect();
    subscribers.iter_mut().for_each(|subscriber| _ = subscriber.call("SUBSCRIBE news"));
    let mut publisher = server.client();
    publisher.expect("PUBLISH news x", ":300");
    subscribers.iter_mut().for_each(|subscriber| hears(subscriber, r#"*["message" "news" "x"]"#));
}

#[test]
fn every_pattern_that_matches_counts_until_its_subscriber_leaves() {
    let server = Embedded::start("");
    let patterns = ["*", "n*", "ne?s", "new[s]", "news", "news*", "\\news", "news?", "m*", ""];
    let mut subscribers = patterns.map(|pattern| {
        let mut subscriber = server.client();
        subscriber.call_words(&["PSUBSCRIBE", pattern]);
        subscriber
    });
    let mut publisher = server.client();
    publisher.expect("PUBLISH news x", ":7");
    subscribers[4].send("PUNSUBSCRIBE");
    eventually("one pattern is gone", || publisher.call("PUBLISH news x").integer() == 6);
    drop(subscribers);
    eventually("all patterns are gone", || publisher.call("PUBSUB NUMPAT").integer() == 0);
    publisher.expect("PUBLISH news x", ":0");
}

#[test]
fn the_hard_limit_cuts_a_subscriber_off_in_the_middle_of_a_transaction() {
    let server = Embedded::start("--client-output-buffer-limit 'pubsub 2500 0 0'");
    let (mut subscriber, mut publisher) = (server.client(), server.client());
    subscriber.call("SUBSCRIBE news");
    publisher.call("MULTI");
    (0..4).for_each(|_| _ = publisher.call_words(&["PUBLISH", "news", &"x".repeat(1000)]));
    publisher.expect("EXEC", "*[:1 :1 :1 :0]");
    assert!(subscriber.is_closed());
    assert_eq!(publisher.info("client_output_buffer_limit_disconnections"), "1");
}

#[test]
fn the_soft_limit_cuts_off_a_subscriber_that_is_sent_nothing_more() {
    let server = Embedded::frozen("--client-output-buffer-limit 'pubsub 0 64kb 10'");
    let (mut subscriber, mut publisher) = (server.client(), server.client());
    subscriber.call("SUBSCRIBE news");
    // The kernel may yet make room for a few megabytes.
    back_up(&mut publisher, 8 << 20);
    publisher.call("DEBUG CLOCK ADVANCE 9000");
    assert_eq!(publisher.info("pubsub_clients"), "1");
    publisher.call("DEBUG CLOCK ADVANCE 3000");
    assert_eq!(publisher.info("pubsub_clients"), "0");
}

#[test]
fn subscriptions_count_as_used_memory() {
    let server = Embedded::start("");
    let (mut subscriber, mut operator) = (server.client(), server.client());
    let limit = operator.info("used_memory").parse::<usize>().unwrap() + 1_000_000;
    operator.expect(&format!("CONFIG SET maxmemory {limit}"), "+OK");
    let mut subscribe = |number| subscriber.call(&format!("SUBSCRIBE {number:010000}"));
    let accepted = (0..200).take_while(|number| !subscribe(*number).is_error()).count();
    assert!((50..=100).contains(&accepted), "{accepted}");
    subscriber.call("RESET");
    operator.expect("SET a 1", "+OK");
}

#[test]
fn a_key_that_nobody_touches_is_announced_when_it_expires() {
    let server = Embedded::frozen("--notify-keyspace-events Ex");
    let mut listener = resp3_client(&server, "SUBSCRIBE __keyevent@0__:expired");
    let mut cache = resp3_client(&server, "CLIENT TRACKING ON NOLOOP");
    cache.call("SET job 1 PX 100");
    cache.call("GET job");
    server.client().call("DEBUG CLOCK ADVANCE 101");
    hears(&mut listener, r#">["message" "__keyevent@0__:expired" "job"]"#);
    hears(&mut cache, r#">["invalidate" *["job"]]"#);
}

#[test]
fn invalidations_are_redirected_until_the_receiver_leaves() {
    let server = Embedded::start("");
    let (mut receiver, mut writer) = (server.client(), server.client());
    let id = receiver.call("CLIENT ID").integer();
    receiver.call("SUBSCRIBE __redis__:invalidate");
    let mut cache = resp3_client(&server, &format!("CLIENT TRACKING ON REDIRECT {id}"));
    cache.call("MGET a b");
    writer.call("MSET a 1 unread 1 a 2");
    writer.call("FLUSHALL");
    hears(&mut receiver, r#"*["message" "__redis__:invalidate" *["a"]]"#);
    hears(&mut receiver, r#"*["message" "__redis__:invalidate" $nil]"#);
    cache.call("GET a");
    writer.expect(&format!("CLIENT KILL ID {id}"), ":1");
    writer.call("SET a 3");
    hears(&mut cache, &format!(r#">["tracking-redir-broken" :{id}]"#));
}

#[test]
fn noloop_hides_own_writes_but_not_those_of_a_client_that_they_wake() {
    let server = Embedded::start("");
    let (mut cache, mut mover) =
        (resp3_client(&server, "CLIENT TRACKING ON NOLOOP"), server.client());
    mover.send("BLMOVE from to LEFT LEFT 0");
    eventually("it waits", || cache.info("blocked_clients") == "1");
    cache.call("EXISTS from to");
    cache.expect("LPUSH from x", ":1");
    hears(&mut cache, r#">["invalidate" *["to"]]"#);
    cache.expect("PING", "+PONG");
}

#[test]
fn a_key_that_leaves_a_full_tracking_table_is_invalidated() {
    let server = Embedded::start("--tracking-table-max-keys 3");
    let (mut cache, mut operator) = (resp3_client(&server, "CLIENT TRACKING ON"), server.client());
    cache.call("MGET a b c d e");
    assert_eq!(operator.info("tracking_total_keys"), "3");
    operator.call("CONFIG SET tracking-table-max-keys 1");
    operator.call("MSET a 1 b 1 c 1 d 1 e 1");
    let mut keys = [(); 5].map(|()| cache.read().items()[1].items()[0].text());
    keys.sort();
    assert_eq!(keys, ["a", "b", "c", "d", "e"]);
    cache.expect("PING", "+PONG");
}

#[test]
fn a_burst_to_a_crowd_arrives_whole_and_in_order() {
    const BURST_LEN: usize = 400;
    let server = Embedded::start("");
    let mut crowd: Vec<_> = (0..300).map(|_| server.client()).collect();
    crowd.iter_mut().for_each(|listener| _ = listener.call("SUBSCRIBE news"));
    let burst: String = (0..BURST_LEN).map(|number| format!("PUBLISH news {number}\n")).collect();
    let mut publisher = server.client();
    publisher.write(burst.as_bytes());
    for listener in &mut crowd {
        for number in 0..BURST_LEN {
            assert_eq!(listener.read().items()[2].text(), number.to_string());
        }
    }
}
