//! Writing the append log, and reading one that is not whole.

use std::fs;

use super::{INCREMENT, Site, commands, list};
use crate::support::{Embedded, eventually};

const LOG_ONLY: &str = "--save '' --appendonly yes";

fn site_with_log(contents: &[u8]) -> Site {
    let mut site = Site::new();
    site.start(LOG_ONLY);
    site.stop();
    site.write(INCREMENT, contents);
    site
}

#[test]
fn a_write_is_in_the_file_before_its_reply_under_every_policy() {
    for policy in ["always", "everysec", "no"] {
        let mut site = Site::new();
        let mut client = site.start(&format!("{LOG_ONLY} --appendfsync {policy}"));
        client.expect("SET a 1", "+OK");
        client.expect("DEL missing", ":0");
        assert_eq!(site.read(INCREMENT), commands("SELECT 0; SET a 1"));
        client.expect("WAITAOF 1 0 0", "*[:1 :0]");
    }
}

#[test]
fn waitaof_answers_at_once_when_it_needs_nothing_and_times_out_on_replicas() {
    let mut site = Site::new();
    let mut client = site.start(&format!("{LOG_ONLY} --appendfsync no"));
    client.expect("WAITAOF 0 0 0", "*[:1 :0]");
    client.expect("SET a 1", "+OK");
    client.expect("WAITAOF 0 0 0", "*[:0 :0]");
    client.expect("WAITAOF 1 0 0", "*[:1 :0]");
    client.expect("WAITAOF 1 1 1", "*[:1 :0]");
    let cache = Embedded::start("");
    cache.client().expect("WAITAOF 0 0 0", "*[:0 :0]");
    assert!(cache.client().call("WAITAOF 1 0 0").text().ends_with("appendonly is disabled."));
}

#[test]
fn a_tail_that_is_cut_short_or_padded_goes_a_whole_transaction_at_a_time() {
    let (kept, cut) = (commands("SET a 1"), commands("MULTI; SET a 2; SET b 2; EXEC"));
    let mut site = site_with_log(b"");
    for (len, padding) in (1..cut.len()).step_by(5).zip([0, 1, 5000].into_iter().cycle()) {
        site.stop();
        site.write(INCREMENT, [&kept, &cut[..len], &vec![0; padding]].concat());
        site.start(LOG_ONLY).expect("MGET a b", "*[\"1\" $nil]");
        assert_eq!(site.read(INCREMENT), kept);
    }
    site.client().expect("SET b 3", "+OK");
    site.start(LOG_ONLY).expect("MGET a b", "*[\"1\" \"3\"]");
    site.stop();
    site.write(INCREMENT, [&kept, &cut[..9]].concat());
    site.expect_refusal(
        &format!("{LOG_ONLY} --aof-load-truncated no"),
        &["cut short at offset 27"],
    );
}

#[test]
fn damage_in_the_middle_stops_the_start_and_changes_nothing() {
    let sound = commands("SET a 1");
    let damages: [&[u8]; 6] = [
        b"garbage",
        &[0; 100],
        b"*2\r\n$3\r\nDEL\r\n$99999\r\na\r\n",
        b"*2\r\n$3\r\nDEL\r\n$1\r\nab\r\n",
        &commands("NOSUCH a"),
        &commands("SELECT 99"),
    ];
    let mut site = site_with_log(b"");
    for damage in damages {
        let contents = [&sound, damage, &sound].concat();
        site.write(INCREMENT, &contents);
        site.expect_refusal(LOG_ONLY, &[INCREMENT, "offset 27"]);
        assert_eq!(site.read(INCREMENT), contents);
    }
    site.write(INCREMENT, [&sound[..], b"garbage"].concat());
    site.start(&format!("{LOG_ONLY} --aof-load-corrupt-tail-max-size 7")).expect("GET a", "\"1\"");
}

#[test]
fn replay_expires_nothing_early_and_revives_nothing() {
    let mut site = site_with_log(&commands(
        "RPUSH kept x; PEXPIREAT kept 1; PERSIST kept; RPUSH gone x; PEXPIREAT gone 1",
    ));
    let mut client = site.start(LOG_ONLY);
    client.expect("LLEN kept", ":1");
    client.expect("RPUSH gone y", ":1");
    site.start(LOG_ONLY).expect("LRANGE gone 0 -1", "*[\"y\"]");
}

#[test]
fn an_overgrown_log_is_rewritten_and_its_old_files_go() {
    let mut site = Site::new();
    let mut client = site.start(&format!("{LOG_ONLY} --auto-aof-rewrite-min-size 1000"));
    client.expect("SELECT 3", "+OK");
    client.expect(&format!("SET a {}", "x".repeat(1000)), "+OK");
    eventually("it is rewritten", || client.info("aof_rewrites") == "1");
    client.wait_for_background_jobs();
    client.expect("APPEND a y", ":1001");
    let names = ["1.base.rdb", "2.incr.aof", "dump-note", "manifest"];
    assert_eq!(
        list(&site.path("appendonlydir")),
        names.map(|name| format!("appendonly.aof.{name}"))
    );
    let mut client = site.start(LOG_ONLY);
    client.expect("SELECT 3", "+OK");
    client.expect("STRLEN a", ":1001");
}

#[test]
fn the_log_can_be_switched_on_and_off_and_on_at_run_time() {
    let mut site = Site::new();
    let mut client = site.start("--save ''");
    client.write(&commands("INCR n; CONFIG SET appendonly yes; INCR n; WAITAOF 1 0 0"));
    assert_eq!((0..4).map(|_| client.read()).last().unwrap().to_string(), "*[:1 :0]");
    client.expect("CONFIG SET appendonly no", "+OK");
    client.expect("INCR n", ":3");
    // The stop comes before the new log can be complete.
    client.write(&commands("CONFIG SET appendonly yes; INCR n; SHUTDOWN"));
    assert_eq!((0..2).map(|_| client.read()).last().unwrap().integer(), 4);
    site.start(LOG_ONLY).expect("GET n", "\"4\"");
}

#[test]
fn a_single_file_with_annotations_moves_into_the_directory() {
    let mut site = Site::new();
    site.write("appendonly.aof", [b"#TS:1700000000\r\n", &commands("INCR n; INCR n")[..]].concat());
    site.start(&format!("{LOG_ONLY} --aof-timestamp-enabled yes")).expect("INCR n", ":3");
    assert!(site.read(INCREMENT).starts_with(b"#TS:"));
    assert_eq!(list(site.directory.path()), ["appendonlydir"]);
    site.start(LOG_ONLY).expect("GET n", "\"3\"");
    site.stop();
    fs::remove_file(site.path(INCREMENT)).unwrap();
    site.expect_refusal(LOG_ONLY, &[INCREMENT]);
}

#[test]
fn bloom_filters_replay_the_same_under_other_settings() {
    let mut site = Site::new();
    let mut client = site.start(&format!("{LOG_ONLY} --bf-initial-size 2 --bf-error-rate 1e-7"));
    client.expect("BF.ADD added a", ":1");
    client.expect("BF.MADD many a b", "*[:1 :1]");
    client.expect("BF.INSERT inserted CAPACITY 3 ITEMS a", "*[:1]");
    client.expect("BF.INSERT fixed CAPACITY 9 NONSCALING ITEMS a", "*[:1]");
    client.expect("BF.RESERVE reserved 0.001 2", "+OK");
    let keys = ["added", "many", "inserted", "fixed", "reserved"];
    for key in keys {
        client.expect(&format!("BF.MADD {key} c d e"), "*[:1 :1 :1]");
    }
    let dumps = keys.map(|key| client.call(&format!("DUMP {key}")));
    let mut client = site.start(&format!("{LOG_ONLY} --bf-expansion-factor 0"));
    assert_eq!(keys.map(|key| client.call(&format!("DUMP {key}"))), dumps);
}

#[test]
fn a_log_replays_under_a_lower_limit_on_strings() {
    let mut site = Site::new();
    let mut client = site.start(LOG_ONLY);
    client.expect("SETRANGE text 2000000 x", ":2000001");
    client.expect("APPEND text y", ":2000002");
    client.expect("SETBIT bits 16000000 1", ":0");
    client.expect("BITFIELD bits SET u8 #2000001 7", "*[:0]");
    let mut client = site.start(&format!("{LOG_ONLY} --proto-max-bulk-len 1mb"));
    client.expect("STRLEN text", ":2000002");
    client.expect("BITCOUNT bits", ":4");
    client.expect("APPEND text z", "-ERR string exceeds maximum allowed size (proto-max-bulk-len)");
}
