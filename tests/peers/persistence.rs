//! A data directory moves from Redis to Cinnabar and back.

use std::{fs, path::Path, process::Command};

use tempfile::TempDir;

use crate::support::{Client, Process, Value, copy_tree, peer_program, split};

/// Commands that make data of every type in every encoding, before and after a rewrite.
const SAMPLE: &str = include_str!("../fixtures/sample.txt");

/// A line that starts with a count is repeated, with `{n}` for the number.
fn fill(client: &mut Client, part: &str) {
    for line in part.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let counted =
            line.split_once(' ').and_then(|(count, rest)| Some((count.parse().ok()?, rest)));
        let (count, line) = counted.unwrap_or((1, line));
        for number in 1..=count {
            let reply = client.call(&line.replace("{n}", &number.to_string()));
            assert!(!reply.is_error(), "{line}: {reply}");
        }
    }
}

fn fill_all(server: &Process, lacks: &[&str]) {
    let mut client = server.client();
    let lines = SAMPLE.lines().filter(|line| !lacks.iter().any(|word| line.contains(word)));
    for part in lines.collect::<Vec<_>>().join("\n").split("BGREWRITEAOF") {
        client.call("BGREWRITEAOF");
        client.wait_for_background_jobs();
        fill(&mut client, part);
    }
}

/// What the digest covers, and some of what it does not.
fn facts(server: &Process) -> Vec<Value> {
    let mut client = server.client();
    let lines = [
        "DEBUG DIGEST",
        "FCALL answer 0",
        "PEXPIRETIME timed",
        "XPENDING stream group",
        "XINFO GROUPS stream",
    ];
    lines.map(|line| client.call(line)).into()
}

fn hand_over(mut server: Process, signal: &str) -> TempDir {
    server.stop_with(signal);
    let directory = TempDir::new().unwrap();
    copy_tree(server.directory.path(), directory.path());
    directory
}

fn cinnabar_in(directory: TempDir, flags: &str) -> Process {
    Process::start_in(directory, env!("CARGO_BIN_EXE_cinnabar").into(), flags)
}

fn expect_accepted(tool: &str, file: &Path) {
    let output = Command::new(peer_program("redis", tool)).arg(file).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}

#[test]
fn data_goes_there_and_back_by_dump() {
    let redis = Process::redis("");
    fill_all(&redis, &["BGREWRITEAOF"]);
    let wanted = facts(&redis);
    let directory = hand_over(redis, "TERM");
    fs::remove_dir_all(directory.path().join("appendonlydir")).unwrap();
    let ours = cinnabar_in(directory, "");
    assert_eq!(facts(&ours), wanted);
    let directory = hand_over(ours, "TERM");
    expect_accepted("redis-check-rdb", &directory.path().join("dump.rdb"));
    assert_eq!(facts(&Process::redis_in(directory, "")), wanted);
}

#[test]
fn data_goes_there_and_back_by_log() {
    for flags in ["--aof-timestamp-enabled yes", "--aof-use-rdb-preamble no"] {
        let flags = format!("--appendonly yes {flags}");
        let redis = Process::redis(&flags);
        fill_all(&redis, &[]);
        let wanted = facts(&redis);
        // Redis leaves a dump that is newer than its log.
        let ours = cinnabar_in(hand_over(redis, "TERM"), &flags);
        assert_eq!(facts(&ours), wanted, "{flags}");
        ours.client().call("BGREWRITEAOF");
        ours.client().wait_for_background_jobs();
        ours.client()
            .expect("EVAL \"redis.call('incr', 'n') return redis.call('incr', 'n')\" 0", ":2");
        let wanted = facts(&ours);
        let directory = hand_over(ours, "KILL");
        let manifest = directory.path().join("appendonlydir/appendonly.aof.manifest");
        expect_accepted("redis-check-aof", &manifest);
        assert_eq!(facts(&Process::redis_in(directory, &flags)), wanted, "{flags}");
    }
}

#[test]
fn a_log_that_redis_has_carried_on_wins_over_its_older_dump() {
    let first = cinnabar_in(TempDir::new().unwrap(), "--appendonly yes");
    first.client().expect("SET a 1", "+OK");
    let mut redis = Process::redis_in(hand_over(first, "TERM"), "--appendonly yes");
    redis.client().call_each(&["SET b 1", "SAVE"]);
    // The times of files are coarse.
    redis.client().call_each(&["DEBUG SLEEP 0.05", "SET c 1"]);
    // A copy of its dump would look like a backup that someone has put there.
    redis.kill();
    let directory = std::mem::replace(&mut redis.directory, TempDir::new().unwrap());
    cinnabar_in(directory, "--appendonly yes").client().expect("DBSIZE", ":3");
}

/// Before version 7, Redis kept a snapshot and the commands after it in one file.
#[test]
fn a_single_log_with_a_preamble_loads() {
    let redis = Process::redis("--appendonly yes");
    fill_all(&redis, &[]);
    let wanted = facts(&redis);
    let (parts, directory) = (hand_over(redis, "TERM"), TempDir::new().unwrap());
    let read = |name: &[u8]| {
        fs::read(parts.path().join("appendonlydir").join(str::from_utf8(name).unwrap())).unwrap()
    };
    let manifest = String::from_utf8(read(b"appendonly.aof.manifest")).unwrap();
    let whole: Vec<u8> = manifest.lines().flat_map(|line| read(&split(line)[1])).collect();
    fs::write(directory.path().join("appendonly.aof"), whole).unwrap();
    let ours = cinnabar_in(directory, "");
    assert_eq!(facts(&ours), wanted);
    assert_eq!(facts(&Process::redis_in(hand_over(ours, "KILL"), "--appendonly yes")), wanted);
}

#[test]
fn valkeys_files_load_and_it_loads_ours() {
    let lacks = ["IDMP", "XNACK"];
    let redis = Process::redis("--save ''");
    fill_all(&redis, &lacks);
    for flags in ["--appendonly yes --save ''", "--appendonly no"] {
        let valkey = Process::valkey(flags);
        fill_all(&valkey, &lacks);
        let ours = cinnabar_in(hand_over(valkey, "TERM"), flags);
        assert_eq!(facts(&ours), facts(&redis), "{flags}");
    }
    let ours = Process::cinnabar("");
    fill_all(&ours, &["IDMP", "XNACK", "FIELDS"]);
    let wanted = facts(&ours);
    let valkey = peer_program("valkey", "valkey-server");
    assert_eq!(facts(&Process::start_in(hand_over(ours, "TERM"), valkey, "")), wanted);
}

#[test]
fn redis_cli_downloads_a_dump_and_the_functions() {
    let ours = Process::cinnabar("--save ''");
    fill_all(&ours, &[]);
    for option in ["--rdb", "--functions-rdb"] {
        let directory = TempDir::new().unwrap();
        let mut cli = Command::new(peer_program("redis", "redis-cli"));
        cli.args(["-p", &ours.address.port().to_string(), option]);
        assert!(cli.arg(directory.path().join("dump.rdb")).output().unwrap().status.success());
        let redis = Process::redis_in(directory, "");
        redis.client().expect("FCALL answer 0", ":42");
        match option {
            "--rdb" => assert_eq!(facts(&redis), facts(&ours)),
            _ => redis.client().expect("DBSIZE", ":0"),
        }
    }
}

/// Adds this version's files to the fixtures: `cargo test --test peers keep_files -- --ignored`.
#[test]
#[ignore = "it writes to the source tree"]
fn keep_files_of_this_release() {
    let ours = Process::cinnabar("");
    fill_all(&ours, &[]);
    fill(&mut ours.client(), "BF.RESERVE bloom 0.01 50\n60 BF.ADD bloom {n}");
    let digest = ours.client().call("DEBUG DIGEST").text();
    let directory = hand_over(ours, "TERM");
    for name in ["output.txt", ".dump.rdb.lock", "appendonlydir/.appendonly.aof.lock"] {
        fs::remove_file(directory.path().join(name)).unwrap();
    }
    fs::write(directory.path().join("digest"), digest + "\n").unwrap();
    let releases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/releases");
    fs::create_dir_all(&releases).unwrap();
    copy_tree(directory.path(), &releases.join(env!("CARGO_PKG_VERSION")));
}
