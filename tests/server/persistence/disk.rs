//! A disk that refuses writes, and then takes them again.

use std::fs;

use super::{INCREMENT, Site, commands};
use crate::support::{Process, eventually};

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_refuses_writes_and_nothing_else_until_it_has_room() {
    let mut server = Process::cinnabar("");
    let (mut client, value) = (server.client(), "x".repeat(20_000));
    client.expect("SET before 1", "+OK");
    server.set_limit("fsize", "10000");

    client.write(&commands(&format!("GET before; SET cut {value}; GET cut; INCR cut-too")));
    assert_eq!(client.read().text(), "1");
    assert!(client.read().text().starts_with("MISCONF"));
    assert_eq!(client.read().text(), value);
    assert!(client.read().text().starts_with("MISCONF"));
    for write in ["SET refused 1", "EVAL \"return redis.call('set', 'refused', 1)\" 0"] {
        assert!(client.call(write).text().starts_with("MISCONF Errors writing to the AOF file"));
    }
    client.expect("EXISTS before refused", ":1");
    client.expect("PING", "+PONG");
    assert_eq!(client.info("aof_last_write_status"), "err");
    assert!(client.call("SHUTDOWN").is_error());

    server.set_limit("fsize", "unlimited");
    eventually("writes resume", || !client.call("SET after 1").is_error());
    let digest = client.call("DEBUG DIGEST");
    server.restart("");
    assert_eq!(server.client().call("DEBUG DIGEST"), digest);
}

#[test]
#[cfg(target_os = "linux")]
fn a_failed_sync_refuses_writes_until_the_log_is_rewritten() {
    for policy in ["always", "everysec"] {
        let (mut site, flags) =
            (Site::new(), format!("--save '' --appendonly yes --appendfsync {policy}"));
        site.start(&flags);
        site.stop();
        // It takes every write, and cannot be synced.
        fs::remove_file(site.path(INCREMENT)).unwrap();
        std::os::unix::fs::symlink("/dev/null", site.path(INCREMENT)).unwrap();
        let obstacle = site.path("appendonlydir/temp-appendonly.aof.1.base.rdb");
        fs::create_dir(&obstacle).unwrap();

        let mut client = site.start(&flags);
        assert_eq!(client.call("SET first 1").is_error(), policy == "always");
        client.call("DEBUG CLOCK ADVANCE 1000");
        eventually("the sync fails", || client.info("aof_last_write_status") == "err");
        assert!(client.call("SET refused 1").text().starts_with("MISCONF"));
        client.expect("EXISTS first refused", ":1");
        assert!(client.call("SHUTDOWN").is_error());

        fs::remove_dir(obstacle).unwrap();
        eventually("writes resume", || {
            client.call("DEBUG CLOCK ADVANCE 60000");
            !client.call("SET after 1").is_error()
        });
        site.start(&flags).expect("EXISTS first refused after", ":2");
    }
}

#[test]
fn a_failed_save_refuses_writes_until_one_succeeds() {
    let mut site = Site::new();
    let mut client = site.start("--appendonly no");
    client.expect("DEBUG CLOCK FREEZE", "+OK");
    client.expect("SET a 1", "+OK");
    fs::create_dir(site.path("temp-dump.rdb")).unwrap();
    client.call("BGSAVE");
    eventually("the save fails", || client.info("rdb_last_bgsave_status") == "err");
    assert!(client.call("SET a 2").text().starts_with("MISCONF"));
    client.expect("GET a", "\"1\"");
    client.expect("SHUTDOWN", "-ERR Errors trying to SHUTDOWN. Check logs.");

    fs::remove_dir(site.path("temp-dump.rdb")).unwrap();
    client.expect("DEBUG CLOCK ADVANCE 60000", "+OK");
    eventually("writes resume", || !client.call("SET a 2").is_error());
}

#[test]
fn a_failed_rewrite_leaves_a_log_that_holds_every_write() {
    let mut site = Site::new();
    let mut client = site.start("--save '' --appendonly yes");
    client.expect("INCR a", ":1");
    fs::create_dir(site.path("appendonlydir/temp-appendonly.aof.1.base.rdb")).unwrap();
    client.call("BGREWRITEAOF");
    eventually("the rewrite fails", || client.info("aof_last_bgrewrite_status") == "err");
    client.expect("INCR a", ":2");
    site.start("--save '' --appendonly yes").expect("GET a", "\"2\"");
}
