//! Scripts and functions, where one client and a transcript are not enough.

mod busy;
mod concurrency;
mod sandbox;

use crate::support::{Client, Embedded};

fn eval(client: &mut Client, script: &str) -> String {
    client.call_words(&["EVAL", script, "0"]).to_string()
}

#[test]
fn the_cache_evicts_the_least_used_script_but_never_a_loaded_one() {
    let server = Embedded::start("");
    let mut client = server.client();
    let digest = |client: &mut Client, body: &str| {
        client.call_words(&["EVAL", "return redis.sha1hex(ARGV[1])", "0", body]).text()
    };
    let [used, unused, loaded] = ["return 1", "return 2", "return 3"].map(|body| {
        eval(&mut client, body);
        digest(&mut client, body)
    });
    client.call("SCRIPT LOAD 'return 3'");
    for number in 0..600 {
        eval(&mut client, &format!("return 'other {number}'"));
        client.expect(&format!("EVALSHA {used} 0"), ":1");
    }
    client.expect(&format!("SCRIPT EXISTS {used} {unused} {loaded}"), "*[:1 :0 :1]");
    assert_eq!(client.info("number_of_cached_scripts"), "501");
    assert_eq!(client.info("evicted_scripts"), "103");
}

#[test]
fn lua_takes_no_memory_before_its_first_use_or_after_a_flush() {
    let server = Embedded::start("");
    let mut client = server.client();
    assert_eq!(client.info("used_memory_vm_total"), "0");
    eval(&mut client, "local t = {} for i = 1, 200000 do t[i] = {} end");
    let size: usize = client.info("used_memory_lua").parse().unwrap();
    assert!((1..1 << 20).contains(&size), "{size} bytes are left of a large script");
    client.expect("SCRIPT FLUSH", "+OK");
    assert_eq!(client.info("used_memory_vm_total"), "0");
}

#[test]
fn a_pause_of_writes_lets_through_scripts_that_declare_none() {
    let server = Embedded::frozen("");
    let [mut reader, mut writer] = [server.client(), server.client()];
    let library = "#!lua name=l\nredis.register_function{function_name='f', flags={'no-writes'}, \
                   callback=function() return 2 end}";
    reader.call_words(&["FUNCTION", "LOAD", library]);
    reader.expect("CLIENT PAUSE 1000 WRITE", "+OK");
    writer.send("EVAL \"return redis.call('SET', 'a', 1)\" 0");
    assert_eq!(eval(&mut reader, "#!lua flags=no-writes\nreturn 1"), ":1");
    reader.expect("FCALL f 0", ":2");
    reader.expect("EVAL_RO \"return redis.call('EXISTS', 'a')\" 0", ":0");
    reader.expect("CLIENT UNPAUSE", "+OK");
    assert_eq!(writer.read().to_string(), "+OK");
}
