//! Which files a start trusts, and when it refuses to guess.

use std::{fs, net::SocketAddr, path::Path, thread};

use cinnabar::{Config, Server};

use super::{INCREMENT, Site, commands, list};
use crate::support::{Client, Embedded, eventually, free_port};

const NO_FINAL_SAVE: &str = "--shutdown-on-sigterm nosave";

#[test]
fn a_rewritten_config_keeps_the_log_as_it_was_when_the_save_rules_change() {
    for (line, rules, is_on) in [("", "''", "1"), ("save ''", "'60 1'", "0")] {
        let mut site = Site::new();
        site.write("a.conf", format!("{line}\ndir '{}'\nbind 127.0.0.1", site.path("").display()));
        let path = site.path("a.conf");
        let config = || Config::from_args([path.to_str().unwrap(), "--port auto"]).unwrap();
        site.server = Some(Server::start(config()).unwrap());
        site.client().expect(&format!("CONFIG SET save {rules}"), "+OK");
        site.client().expect("CONFIG REWRITE", "+OK");
        site.stop();
        site.server = Some(Server::start(config()).unwrap());
        assert_eq!(site.client().info("aof_enabled"), is_on, "{line}");
    }
}

#[test]
fn the_log_is_on_unless_a_setting_says_otherwise() {
    for (flags, is_on) in [
        ("", "1"),
        ("--save 10 1", "1"),
        ("--save ''", "0"),
        ("--save '' --appendonly yes", "1"),
        ("--appendonly no", "0"),
    ] {
        assert_eq!(Site::new().start(flags).info("aof_enabled"), is_on, "{flags}");
    }
    let unasked = Embedded::start("");
    unasked.client().expect("CONFIG GET appendonly save", "*[\"appendonly\" \"no\" \"save\" \"\"]");
}

#[test]
fn a_pure_cache_leaves_no_file() {
    let mut site = Site::new();
    site.start("--save ''").expect("SET a 1", "+OK");
    site.stop();
    assert_eq!(fs::read_dir(site.directory.path()).unwrap().count(), 0);
}

#[test]
fn a_dump_starts_the_log_and_its_expired_keys_stay_gone() {
    let mut site = Site::new();
    let mut client = site.start("--appendonly no");
    for line in ["DEBUG SET-ACTIVE-EXPIRE 0", "SET kept 1", "SET gone 1 PX 1"] {
        client.expect(line, "+OK");
    }
    thread::sleep(std::time::Duration::from_millis(2));
    site.start(NO_FINAL_SAVE).expect("APPEND gone 2", ":1");
    site.stop();
    fs::remove_file(site.path("dump.rdb")).unwrap();
    site.start("").expect("MGET kept gone", "*[\"1\" \"2\"]");
}

#[test]
fn a_restored_backup_stops_the_start_until_one_side_is_moved_away() {
    let mut site = Site::new();
    let mut client = site.start("");
    client.expect("SET a old", "+OK");
    client.expect("SAVE", "+OK");
    let backup = site.read("dump.rdb");
    client.expect("SET a new", "+OK");
    site.stop();
    site.write("dump.rdb", &backup);
    let log = site.read(INCREMENT);
    for _ in 0..2 {
        site.expect_refusal(
            "",
            &["dump.rdb may be newer than the append log", "appendonlydir away"],
        );
    }
    assert_eq!(site.read(INCREMENT), log);
    fs::remove_file(site.path("dump.rdb")).unwrap();
    site.start("").expect("GET a", "\"new\"");
    site.stop();
    site.write("dump.rdb", &backup);
    fs::remove_dir_all(site.path("appendonlydir")).unwrap();
    site.start("").expect("GET a", "\"old\"");
}

#[test]
fn the_logs_own_dump_is_no_conflict_however_new_it_looks() {
    let mut site = Site::new();
    let mut client = site.start(NO_FINAL_SAVE);
    client.expect("SAVE", "+OK");
    client.expect("SET a 1", "+OK");
    site.stop();
    site.write("dump.rdb", site.read("dump.rdb"));
    site.start("").expect("GET a", "\"1\"");
}

#[test]
fn the_log_cannot_be_left_off_while_it_alone_has_some_data() {
    let mut site = Site::new();
    site.start(NO_FINAL_SAVE).expect("SET a 1", "+OK");
    for flags in ["--appendonly no", "--save ''"] {
        site.expect_refusal(flags, &["the append log is off", "--appendonly yes"]);
    }
    site.start("");
    site.start("--appendonly no").expect("INCR a", ":2");
    site.start("--appendonly no").expect("GET a", "\"2\"");
    site.expect_refusal("", &["dump.rdb may be newer"]);
}

/// The log holds `old`, and is off; the memory holds `new` as well.
fn with_stale_log(flags: &str) -> (Site, Client) {
    let mut site = Site::new();
    let mut client = site.start(flags);
    client.call_each(&["SET old 1", "CONFIG SET appendonly no"]);
    client.expect("SET new 1", "+OK");
    (site, client)
}

#[test]
fn a_stale_log_never_wins_however_new_it_looks() {
    let (mut site, _) = with_stale_log("");
    site.stop();
    site.write(INCREMENT, site.read(INCREMENT));
    site.expect_refusal("", &["dump.rdb may be newer"]);
    site.start("--appendonly no").expect("DBSIZE", ":2");
}

#[test]
fn a_dump_saved_while_the_log_is_switched_on_counts_until_the_log_is_whole() {
    let (mut site, mut client) = with_stale_log(NO_FINAL_SAVE);
    let mut crashed = Site::new();
    let copy = |part| crate::support::copy_tree(&site.path(part), &crashed.path(part));
    // The first rewrite cannot begin while a directory has its increment's name.
    let obstacle = site.path("appendonlydir/appendonly.aof.2.incr.aof");
    fs::create_dir(&obstacle).unwrap();
    client.call_each(&["CONFIG SET appendonly yes", "SAVE"]);
    ["dump.rdb", "appendonlydir"].into_iter().for_each(copy);
    crashed.expect_refusal("", &["dump.rdb may be newer"]);

    fs::remove_dir(obstacle).unwrap();
    client.expect("SET later 1", "+OK");
    site.start("").expect("DBSIZE", ":3");
}

#[test]
fn a_stop_makes_a_log_whole_that_was_switched_on_during_a_rewrite() {
    let mut site = Site::new();
    let mut client = site.start("--appendonly no");
    let address = site.server.as_ref().unwrap().address().unwrap();
    client.write(b"SET a 1\nBGREWRITEAOF\nCONFIG SET appendonly yes\nSET b 1\nSHUTDOWN\n");
    eventually("it stops", || Client::try_connect(address).is_err());
    site.start("").expect("DBSIZE", ":2");
}

#[test]
fn a_dump_and_a_log_are_compared_in_all_that_they_hold() {
    for line in [
        "BF.ADD filter b",
        "EXPIRE string 9999",
        "HEXPIRE hash 9999 FIELDS 1 a",
        "XSETID stream 5",
        "XGROUP CREATE stream other 0",
        "XREADGROUP GROUP group c STREAMS stream >",
    ] {
        let mut site = Site::new();
        site.start(NO_FINAL_SAVE).call_each(&[
            "BF.ADD filter a",
            "SET string a EX 999",
            "HSETEX hash EX 999 FIELDS 1 a b",
            "XADD stream 1 a b",
            "XGROUP CREATE stream group 0",
            "SAVE",
        ]);
        site.start(&format!("--appendonly no {NO_FINAL_SAVE}"));
        site.start(NO_FINAL_SAVE).call(line);
        site.expect_refusal("--appendonly no", &["the append log is off"]);
    }
}

#[test]
fn two_servers_never_write_the_same_files() {
    let mut site = Site::new();
    site.start("");
    for flags in ["", "--appendonly no", "--dbfilename other.rdb"] {
        let refusal = Server::start(site.config(flags)).err().unwrap().to_string();
        assert!(refusal.starts_with("another server is using"), "{refusal}");
    }
    Server::start(site.config("--dbfilename other.rdb --appendfilename other.aof")).unwrap();
    let cache = Server::start(site.config("--save ''")).unwrap();
    for line in ["SAVE", "BGREWRITEAOF", "CONFIG SET appendonly yes"] {
        let refusal = Client::connect(cache.address().unwrap()).call(line).text();
        assert!(refusal.contains("another server is using"), "{refusal}");
    }
}

#[test]
fn a_directory_that_cannot_be_written_stops_the_start() {
    let mut site = Site::new();
    let config = site.config("");
    fs::remove_dir(site.directory.path()).unwrap();
    let refusal = Server::start(config).err().unwrap().to_string();
    assert!(refusal.contains("cannot write") && refusal.contains("--save \"\""), "{refusal}");
    fs::create_dir(site.directory.path()).unwrap();
    site.start("");
}

#[test]
fn a_dump_that_cannot_be_loaded_in_full_stops_the_start_and_starts_no_log() {
    let mut site = Site::new();
    site.write("dump.rdb", b"REDIS0014\xfe\x00\x1c\x06sparse\x00");
    site.expect_refusal("", &["dump.rdb", "\"sparse\" of type array"]);
    site.write("dump.rdb", b"REDIS0009\xfe\x20\x00\x01k\x01v\xff\0\0\0\0\0\0\0\0");
    site.expect_refusal("", &["database 32"]);
    assert_eq!(list(&site.path("appendonlydir")), [""; 0]);
    site.start("--databases 33");
}

#[test]
fn clients_get_loading_and_a_stop_meanwhile_spares_the_files() {
    let site = Site::new();
    // Replaying all of this would take far longer than the test.
    let slow = commands("EVAL \"for i = 1, 100000 do end\" 0").repeat(100_000);
    site.write("appendonly.aof", &slow);
    let address = SocketAddr::from(([127, 0, 0, 1], free_port()));
    let config: Config = site.config(&format!("--port {}", address.port()));
    let starting = thread::spawn(|| Server::start(config).and_then(Server::wait));
    eventually("it listens", || Client::try_connect(address).is_ok());
    let mut client = Client::connect(address);
    client.expect("GET a", "-LOADING Redis is loading the dataset in memory");
    assert_eq!(client.info("loading"), "1");
    assert_eq!(client.info("loading_total_bytes"), slow.len().to_string());
    client.send("SHUTDOWN");
    starting.join().unwrap().unwrap();
    assert!(site.read("appendonly.aof") == slow && !site.path("dump.rdb").exists());
}

#[test]
fn key_load_delay_draws_a_load_out() {
    for flags in ["--appendonly no", "--save '' --appendonly yes"] {
        let mut site = Site::new();
        site.start(flags).expect("SET a 1", "+OK");
        site.stop();
        let address = SocketAddr::from(([127, 0, 0, 1], free_port()));
        let config =
            site.config(&format!("{flags} --port {} --key-load-delay 1000000000", address.port()));
        let starting = thread::spawn(|| Server::start(config).and_then(Server::wait));
        eventually("it listens", || Client::try_connect(address).is_ok());
        let mut client = Client::connect(address);
        assert!(client.call("GET a").text().starts_with("LOADING"));
        client.send("SHUTDOWN");
        starting.join().unwrap().unwrap();
    }
}

/// Each folder of `tests/fixtures/releases` was written by a release, and must open in all later ones.
#[test]
fn the_files_of_earlier_releases_open() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/releases");
    assert!(!list(&fixtures).is_empty());
    for release in list(&fixtures).iter().map(|name| fixtures.join(name)) {
        let digest = fs::read_to_string(release.join("digest")).unwrap();
        for source in ["dump.rdb", "appendonlydir"] {
            let mut site = Site::new();
            crate::support::copy_tree(&release.join(source), &site.path(source));
            let mut client = site.start("");
            assert_eq!(client.call("DEBUG DIGEST").text(), digest.trim(), "{source}");
            client.expect("FCALL answer 0", ":42");
        }
    }
}

#[test]
fn the_expired_keys_of_a_dump_leave_no_room_behind() {
    let flags = format!("--appendonly no {NO_FINAL_SAVE}");
    let mut site = Site::new();
    let mut client = site.start(&flags);
    let empty_size: usize = client.info("used_memory").parse().unwrap();
    client.expect("SET kept 1 EX 100000", "+OK");
    client.expect("DEBUG SET-ACTIVE-EXPIRE 0", "+OK");
    let pairs: String = (0..50_000).map(|number| format!(" {number} 1")).collect();
    client.expect(&format!("MSETEX 50000{pairs} PXAT 1"), ":1");
    client.expect("SAVE", "+OK");
    let mut client = site.start(&flags);
    assert_eq!(client.info("rdb_last_load_keys_expired"), "50000");
    assert!(client.info("used_memory").parse::<usize>().unwrap() < empty_size + 100_000);
    client.expect("PERSIST kept", ":1");
}
