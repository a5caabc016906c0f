//! What is particular to I/O threads. `CINNABAR_IO_THREADS=3` runs all other tests with them too.

use std::{
    io::{Read, Write},
    thread,
    time::Duration,
};

use cinnabar::Config;
use rand::{RngExt, SeedableRng, rngs::SmallRng};

use crate::support::{Client, Embedded, encode, eventually};

fn start(flags: &str) -> Embedded {
    Embedded::start(&format!("--io-threads 3 {flags}"))
}

/// One field of a client's line in CLIENT LIST.
fn listed(observer: &mut Client, id: i64, name: &str) -> usize {
    let line = observer.call(&format!("CLIENT LIST ID {id}")).text();
    let value = line.split(' ').find_map(|field| field.strip_prefix(name)?.strip_prefix('='));
    value.unwrap().trim().parse().unwrap()
}

#[test]
fn the_count_is_checked_and_fixed() {
    for count in ["0", "129"] {
        let refusal = Config::from_args(["--io-threads", count]).err().unwrap().to_string();
        assert!(refusal.contains("between 1 and 128"), "{refusal}");
    }
    let server = Embedded::start("--io-threads 1 --io-threads-do-reads yes");
    let mut client = server.client();
    assert!(client.call("CONFIG SET io-threads 2").text().ends_with("can't set immutable config"));
    assert_eq!(client.info("io_thread_0"), "clients=1,reads=2,writes=1");
    assert_eq!(client.info("io_threads_active"), "0");
    assert_eq!(client.info("io_threaded_reads_processed"), "0");
}

#[test]
fn a_connection_goes_to_the_thread_with_the_fewest() {
    let server = start("");
    let mut observer = server.client();
    let mut connect = || {
        let mut client = server.client();
        let id = client.call("CLIENT ID").integer();
        (listed(&mut observer, id, "io-thread"), client)
    };
    let [second, third, fourth] = [connect(), connect(), connect()];
    assert_eq!([second.0, third.0, fourth.0], [2, 1, 2]);
    drop((second, fourth));
    eventually("they are gone", || observer.info("io_thread_2") == "clients=0,reads=2,writes=2");
    assert_eq!(observer.info("io_thread_0"), "clients=0,reads=0,writes=0");
    assert_eq!(observer.info("io_threads_active"), "1");
    assert!(server.client().call("CLIENT INFO").text().contains(" io-thread=2 "));
    observer.expect("CONFIG RESETSTAT", "+OK");
    assert_eq!(observer.info("io_threaded_reads_processed"), "1");
}

#[test]
fn a_request_meets_the_limit_of_the_moment_it_arrives() {
    let server = start("--proto-max-bulk-len 1mb");
    let (mut admin, mut client) = (server.client(), server.client());
    client.expect("PING", "+PONG");
    admin.expect("CONFIG SET proto-max-bulk-len 3mb", "+OK");
    assert_eq!(client.call_words(&["SET", "a", &"x".repeat(2_000_000)]).text(), "OK");
    admin.expect("CONFIG SET proto-max-bulk-len 1mb", "+OK");
    client.write(b"*1\r\n$2000000\r\n");
    assert_eq!(client.read().text(), "ERR Protocol error: invalid bulk length");
}

#[test]
fn only_the_start_of_a_request_holds_a_buffer() {
    let server = start("");
    let (mut observer, mut client) = (server.client(), server.client());
    let id = client.call("CLIENT ID").integer();
    let request = encode(&["ECHO", &"x".repeat(100_000)]);
    client.write(&request[..90_000]);
    eventually("all of it is counted", || listed(&mut observer, id, "qbuf") == 90_000);
    assert!(listed(&mut observer, id, "tot-mem") > 90_000);
    client.write(&request[90_000..]);
    assert_eq!(client.read().bytes().len(), 100_000);
    eventually("it holds nothing", || listed(&mut observer, id, "tot-mem") < 2000);
}

#[test]
fn a_client_whose_requests_do_not_run_is_not_read() {
    let server = start("--busy-reply-threshold 1");
    let (mut flooder, mut admin) = (server.client(), server.client());
    flooder.send("EVAL 'while true do end' 0");
    eventually("the script is busy", || admin.call("PING").is_error());
    let (socket, megabyte) = (flooder.0.get_mut(), b"PING\r\n".repeat(175_000));
    socket.set_write_timeout(Some(Duration::from_millis(100))).unwrap();
    let is_held_back = (0..100).any(|_| socket.write_all(&megabyte).is_err());
    admin.expect("SCRIPT KILL", "+OK");
    assert!(is_held_back);
}

#[test]
fn messages_from_before_a_shutdown_arrive_and_then_the_sockets_are_closed() {
    const COUNT: usize = 300;
    let server = start("");
    let (mut subscriber, mut publisher) = (server.client(), server.client());
    subscriber.call("SUBSCRIBE news");
    for number in 0..COUNT {
        publisher.send(&format!("PUBLISH news {number}"));
    }
    publisher.send("SHUTDOWN NOSAVE");
    (0..COUNT).for_each(|_| assert_eq!(publisher.read().integer(), 1));
    drop(server);
    let mut messages = String::new();
    subscriber.0.read_to_string(&mut messages).unwrap();
    assert_eq!(messages.matches("message").count(), COUNT);
    assert!(publisher.is_closed());
}

#[test]
fn a_redirect_is_broken_as_soon_as_its_receiver_has_quit() {
    let server = start("");
    let mut reader = server.client();
    reader.call("HELLO 3");
    for _ in 0..20 {
        let mut receiver = server.client();
        let id = receiver.call("CLIENT ID").integer();
        reader.call_each(&[&format!("CLIENT TRACKING ON REDIRECT {id}"), "GET a"]);
        receiver.expect("QUIT", "+OK");
        reader.write(b"SET a 1\r\nCLIENT TRACKING OFF\r\nPING\r\n");
        let replies = std::iter::repeat_with(|| reader.read().to_string());
        let replies: String = replies.take_while(|reply| reply != "+PONG").collect();
        assert!(replies.contains("tracking-redir-broken"), "{replies}");
    }
}

/// Each connection takes over the slot of one that has left with reads and writes under way.
#[test]
fn clients_that_come_and_go_get_their_own_replies_in_order() {
    let server = start("");
    let visit = |seed: u64| {
        let (mut client, mut rng) = (server.client(), SmallRng::seed_from_u64(seed));
        let texts: Vec<_> = (0..rng.random_range(1..200))
            .map(|number| format!("{seed}:{number} ").repeat(1 << rng.random_range(0..9)))
            .collect();
        let mut requests = Vec::new();
        for text in &texts {
            // While it is blocked, its input is gathered in another way.
            if rng.random_ratio(1, 100) {
                requests.extend(b"BLPOP nothing 0.001\r\n");
            }
            let inline = format!("ECHO \"{text}\"\r\n").into_bytes();
            requests.extend(if rng.random() { inline } else { encode(&["ECHO", text]) });
        }
        requests.chunks(rng.random_range(50..20_000)).for_each(|piece| client.write(piece));
        for text in &texts[..rng.random_range(0..=texts.len())] {
            let echo =
                std::iter::repeat_with(|| client.read()).find(|it| it.to_string().starts_with('"'));
            assert_eq!(echo.unwrap().text(), *text);
        }
    };
    thread::scope(|scope| {
        for first in 0..6 {
            scope.spawn(move || (first * 25..).take(25).for_each(visit));
        }
    });
    let mut observer = server.client();
    eventually("all have left", || observer.info("connected_clients") == "1");
}

#[test]
fn a_waiter_that_hangs_up_during_a_long_turn_is_given_nothing() {
    let server = Embedded::start("--io-threads 2");
    let mut clients = [(); 4].map(|()| server.client());
    clients.iter_mut().for_each(|client| client.expect("PING", "+PONG"));
    let [mut first, mut waiter, mut slow, mut pusher] = clients;
    // Real time must pass for the threads. The first pause gathers the next two into one turn.
    let pause = |millis| thread::sleep(Duration::from_millis(millis));
    first.send("DEBUG SLEEP 0.2");
    pause(50);
    waiter.send("BLPOP jobs 0");
    slow.send("DEBUG SLEEP 0.6");
    pause(300);
    drop(waiter);
    pause(200);
    pusher.expect("RPUSH jobs a", ":1");
    pusher.expect("LLEN jobs", ":1");
}
