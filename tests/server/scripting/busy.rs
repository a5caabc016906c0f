//! Scripts that run past `busy-reply-threshold`.

use crate::support::{Client, Embedded, encode, eventually};

const ENDLESS: &str = "while true do end";

fn start() -> Embedded {
    Embedded::start("--busy-reply-threshold 1")
}

/// Returns another client, once that has been told BUSY.
fn wait_until_busy(server: &Embedded) -> Client {
    let mut client = server.client();
    eventually("the script is busy", || client.call("PING").to_string().starts_with("-BUSY"));
    client
}

fn make_busy(server: &Embedded, request: &[&str]) -> [Client; 2] {
    let mut runner = server.client();
    runner.write(&encode(request));
    [runner, wait_until_busy(server)]
}

#[track_caller]
fn assert_killed(runner: &mut Client) {
    let reply = runner.read().to_string();
    assert!(reply.starts_with("-ERR Script killed by user with SCRIPT KILL..."), "{reply}");
}

#[test]
fn no_loop_escapes_a_kill() {
    let server = start();
    for script in [
        ENDLESS,
        "while true do pcall(function() while true do end end) end",
        "while true do redis.pcall('PING') end",
        "local function spin() while true do end end while true do xpcall(spin, spin) end",
        "xpcall(error, function() while true do end end)",
        "while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
        "local function fork(depth) for i = 1, depth > 0 and 9 or 0 do \
             pcall(coroutine.wrap(fork), depth - 1) end end fork(30)",
        "table.sort({1, 2}, function() while true do end end)",
        "local t = {} for i = 1, 60 do t = {t, t} end cjson.encode(t)",
        "local t = {} for i = 1, 9 do t[i] = t end cmsgpack.pack(t)",
        "return pcall(load, function() while true do end end)",
    ] {
        let [mut runner, mut other] = make_busy(&server, &["EVAL", script, "0"]);
        other.expect("SCRIPT KILL", "+OK");
        assert_killed(&mut runner);
        runner.expect("EVAL 'for i = 1, 100 do end return 1' 0", ":1");
    }
}

#[test]
fn a_pipeline_around_a_busy_script_keeps_its_order() {
    let server = start();
    let mut runner = server.client();
    runner.write(
        &[encode(&["INCR", "a"]), encode(&["EVAL", ENDLESS, "0"]), encode(&["INCR", "a"])].concat(),
    );
    let mut other = wait_until_busy(&server);
    runner.send("INCR a");
    other.write(&[encode(&["INCR", "a"]), encode(&["SCRIPT", "KILL"])].concat());
    assert!(other.read().to_string().starts_with("-BUSY"));
    assert_eq!(other.read().to_string(), "+OK");
    assert_eq!(runner.read().to_string(), ":1");
    assert_killed(&mut runner);
    assert_eq!([runner.read().integer(), runner.read().integer()], [2, 3]);
}

#[test]
fn clients_may_come_and_go_while_a_script_is_busy() {
    let server = start();
    let mut blocked = server.client();
    blocked.send("BLPOP list 0");
    eventually("it blocks", || server.client().info("blocked_clients") == "1");
    let [runner, other] =
        make_busy(&server, &["EVAL", "while true do redis.call('PING') end", "0"]);
    drop((runner, other, blocked));
    let mut client = wait_until_busy(&server);
    client.expect("SCRIPT KILL", "+OK");
    eventually("the script has ended", || client.call("PING").to_string() == "+PONG");
    eventually("the others are gone", || client.info("connected_clients") == "1");
}

#[test]
fn a_transaction_goes_on_after_its_script_is_killed() {
    let server = start();
    let mut runner = server.client();
    for line in ["MULTI", "SET a 1", "EVAL 'while true do end' 0", "INCR a"] {
        runner.call(line);
    }
    runner.send("EXEC");
    wait_until_busy(&server).expect("SCRIPT KILL", "+OK");
    let reply = runner.read().to_string();
    assert!(reply.starts_with("*[+OK -ERR Script killed") && reply.ends_with(" :2]"), "{reply}");
}

#[test]
fn a_function_is_shown_and_killed_by_its_own_commands() {
    let server = start();
    let library = "#!lua name=l\nredis.register_function('spin', function() while true do end end)";
    server.client().call_words(&["FUNCTION", "LOAD", library]);
    let [mut runner, mut other] = make_busy(&server, &["FCALL", "spin", "0"]);
    let stats = other.call("FUNCTION STATS").to_string();
    assert!(stats.contains(r#""name" "spin" "command" *["FCALL" "spin" "0"]"#), "{stats}");
    assert!(other.call("SCRIPT KILL").to_string().contains("only call FUNCTION KILL"));
    other.expect("FUNCTION KILL", "+OK");
    assert_killed(&mut runner);
}

#[test]
fn a_script_that_has_written_ends_only_with_the_server() {
    let server = start();
    let script =
        "redis.call('SET', 'a', 1) while true do pcall(function() while true do end end) end";
    let [mut runner, mut other] = make_busy(&server, &["EVAL", script, "0"]);
    assert!(other.call("SCRIPT KILL").to_string().starts_with("-UNKILLABLE"));
    assert!(other.call("SHUTDOWN").to_string().starts_with("-BUSY"));
    other.send("SHUTDOWN NOSAVE");
    assert!(other.is_closed() && runner.is_closed());
}

#[test]
fn stopping_the_server_ends_a_busy_script() {
    let server = start();
    let [mut runner, _] = make_busy(&server, &["EVAL", ENDLESS, "0"]);
    drop(server);
    assert!(runner.is_closed());
}
