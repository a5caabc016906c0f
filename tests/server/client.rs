//! Controlling connections, and watching what they do.

use crate::support::{Client, Embedded, Value, eventually};

/// Requests with secrets, each as it may be shown. Those that are refused must not leak either.
const SECRETS: &[(&str, &str)] = &[
    ("AUTH secret", "AUTH _"),
    ("AUTH secret secret", "AUTH _ _"),
    ("HELLO 2 AUTH secret secret SETNAME x", "HELLO 2 AUTH _ _ SETNAME x"),
    ("HELLO 9 AUTH auth secret", "HELLO 9 AUTH _ _"),
    ("HELLO 2 AUTH secret", "HELLO 2 AUTH _"),
    ("MIGRATE 127.0.0.1 1 absent 0 1 AUTH secret", "MIGRATE 127.0.0.1 1 absent 0 1 AUTH _"),
    (
        "MIGRATE 127.0.0.1 1 '' 0 1 AUTH2 keys secret KEYS auth k",
        "MIGRATE 127.0.0.1 1  0 1 AUTH2 _ _ KEYS auth k",
    ),
];
/// MONITOR leaves these out altogether.
const OPERATORS_SECRETS: &[(&str, &str)] = &[
    ("ACL SETUSER secret >secret", "ACL SETUSER _ _"),
    (
        "CONFIG SET timeout x MASTERAUTH secret requirepass secret",
        "CONFIG SET timeout x MASTERAUTH _ requirepass _",
    ),
];

fn monitor(server: &Embedded) -> Client {
    let mut monitor = server.client();
    monitor.expect("MONITOR", "+OK");
    monitor
}

/// The next line's words, after `lua` if a script sent them.
fn monitored(monitor: &mut Client) -> String {
    let line = monitor.read().text();
    let (head, words) = line.split_once("] ").unwrap();
    let source = if head.ends_with(" lua") { "lua " } else { "" };
    format!("{source}{}", words.replace('"', "").replace("(redacted)", "_"))
}

fn last_slow_request(client: &mut Client) -> String {
    let log = client.call("SLOWLOG GET 1");
    let words: Vec<_> = log.items()[0].items()[3].items().iter().map(Value::text).collect();
    words.join(" ").replace("(redacted)", "_")
}

#[test]
fn kill_closes_only_the_clients_that_pass_every_filter() {
    let server = Embedded::frozen("");
    let [mut old, mut old_subscriber, mut operator] = [(); 3].map(|()| server.client());
    old.call("CLIENT SETNAME old");
    old_subscriber.call("SUBSCRIBE news");
    operator.call("DEBUG CLOCK ADVANCE 5000");
    let mut young = server.client();
    let address = young.0.get_ref().local_addr().unwrap();
    assert!(young.call("CLIENT INFO").text().contains(&format!(" addr={address} ")));
    assert!(operator.call("CLIENT LIST").text().contains(" name=old age=5 idle=5 flags=N "));
    operator.expect("CLIENT KILL TYPE normal MAXAGE 5", ":1");
    operator.expect(&format!("CLIENT KILL {address}"), "+OK");
    assert!(old.is_closed() && young.is_closed());
    operator.expect("CLIENT KILL SKIPME no", ":2");
    assert!(old_subscriber.is_closed() && operator.is_closed());
}

#[test]
fn a_pause_holds_writes_and_messages_until_it_ends() {
    let server = Embedded::frozen("");
    let [mut writer, mut publisher, mut operator] = [(); 3].map(|()| server.client());
    operator.expect("CLIENT PAUSE 1000 WRITE", "+OK");
    writer.send("SET a 1");
    publisher.send("PUBLISH news x");
    eventually("both wait", || operator.info("blocked_clients") == "2");
    operator.expect("GET a", "$nil");
    operator.call("DEBUG CLOCK ADVANCE 1001");
    assert_eq!([writer.read().to_string(), publisher.read().to_string()], ["+OK", ":0"]);
}

#[test]
fn timeout_closes_idle_clients_but_none_that_waits() {
    let server = Embedded::frozen("--timeout 10");
    let [mut idle, mut subscriber, mut worker, mut operator] = [(); 4].map(|()| server.client());
    let _monitor = monitor(&server);
    idle.call("PING");
    subscriber.call("SUBSCRIBE news");
    worker.send("BLPOP jobs 0");
    eventually("it waits", || operator.info("blocked_clients") == "1");
    eventually("the one that froze it is gone", || operator.info("connected_clients") == "5");
    operator.call("DEBUG CLOCK ADVANCE 10000");
    assert_eq!(operator.info("connected_clients"), "5");
    operator.call("DEBUG CLOCK ADVANCE 1000");
    assert!(idle.is_closed());
    // The worker's time starts again with its reply.
    operator.call("LPUSH jobs x");
    operator.call("DEBUG CLOCK ADVANCE 1000");
    assert_eq!(operator.info("connected_clients"), "4");
}

#[test]
fn the_body_of_an_http_request_is_never_run() {
    let server = Embedded::start("");
    for head in ["POST / HTTP/1.1", "PUT / HTTP/1.1\r\nhost: localhost"] {
        let mut browser = server.client();
        browser.write(format!("{head}\r\n\r\nSET a 1\r\n").as_bytes());
        while !browser.is_closed() {}
    }
    server.client().expect("EXISTS a", ":0");
}

#[test]
fn a_monitor_sees_each_command_once_and_a_script_before_its_calls() {
    let server = Embedded::start("");
    let (mut monitor, mut client, mut worker) =
        (monitor(&server), server.client(), server.client());
    worker.send("BLPOP jobs 0");
    assert_eq!(monitored(&mut monitor), "BLPOP jobs 0");
    let script = "EVAL \"redis.call('lpush', 'jobs', 1)\" 0";
    for line in ["MULTI", script, "CONFIG GET port", "EXEC", "UNKNOWN", "ECHO \"\\r\\n\""] {
        client.call(line);
    }
    for line in ["MULTI", &script.replace('"', ""), "lua lpush jobs 1", "EXEC", "ECHO \\r\\n"] {
        assert_eq!(monitored(&mut monitor), line);
    }
}

#[test]
fn neither_the_slow_log_nor_a_monitor_shows_a_secret() {
    let server = Embedded::start("--slowlog-log-slower-than 0");
    let (mut monitor, mut client) = (monitor(&server), server.client());
    for (request, shown) in OPERATORS_SECRETS.iter().chain(SECRETS) {
        client.call(request);
        assert_eq!(last_slow_request(&mut client), *shown);
    }
    SECRETS.iter().for_each(|(_, shown)| assert_eq!(monitored(&mut monitor), *shown));
}

#[test]
fn the_slow_log_keeps_the_latest_requests_in_short() {
    let server = Embedded::start(
        "--slowlog-log-slower-than 0 --slowlog-max-len 2 --slowlog-entry-max-argc 3 --slowlog-entry-max-string-len 4",
    );
    let mut client = server.client();
    client.call("MGET abcd abcde");
    assert_eq!(last_slow_request(&mut client), "MGET abcd abcd... (1 more bytes)");
    client.call("MGET a b c");
    assert_eq!(last_slow_request(&mut client), "MGET a ... (2 more arguments)");
    client.expect("SLOWLOG LEN", ":2");
    assert!(client.info("cmdstat_mget").contains(",slowlog_count=2,"));
}

#[test]
fn a_slow_command_shows_as_a_spike_and_in_its_histogram() {
    let server =
        Embedded::start("--latency-monitor-threshold 2 --latency-tracking-info-percentiles 100");
    let mut client = server.client();
    client.call("DEBUG SLEEP 0.003");
    assert!(client.call("LATENCY HISTORY command").items()[0].items()[1].integer() >= 2);
    assert!(client.call("LATENCY GRAPH command").text().starts_with("command - high "));
    assert!(client.call("LATENCY DOCTOR").text().contains("SLOWLOG GET"));
    client.expect("LATENCY RESET other command", ":1");

    let micros: f64 =
        client.info("latency_percentiles_usec_debug")["p100=".len()..].parse().unwrap();
    assert!(micros > 2900.0, "{micros}");
    client.call("CONFIG SET latency-tracking no");
    client.call("DEBUG SLEEP 0");
    let histogram = client.call("LATENCY HISTOGRAM debug").items()[1].clone();
    let [bound, count] = histogram.field("histogram_usec").unwrap().items() else {
        panic!("{histogram}")
    };
    assert!(bound.integer() >= 4227 && count.integer() == 1, "{histogram}");
}

#[test]
fn hot_keys_are_ranked_by_traffic_for_as_long_as_asked() {
    let server = Embedded::frozen("");
    let mut client = server.client();
    client.expect("HOTKEYS START METRICS 1 NET COUNT 2 DURATION 1", "+OK");
    for line in
        ["SET a 1", "GET a", "MSET b 1 c 2 d 3", "GET z", "DEBUG CLOCK ADVANCE 1000", "GET z"]
    {
        client.call(line);
    }
    let report = client.call("HOTKEYS GET").items()[0].clone();
    let fields =
        ["tracking-active", "by-net-bytes"].map(|name| report.field(name).unwrap().to_string());
    assert_eq!(fields, [":0", r#"*["a" :59 "z" :25]"#]);
}
