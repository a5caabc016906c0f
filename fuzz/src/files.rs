//! The files that a server starts from.

use std::fs;

use crate::{Bytes, Target, commands, contains, grammar, samples, server::Server, words};

const LOG_IS_ON: &[(&str, &str)] = &[("appendonly", "yes"), ("appendfsync", "no")];
const MANIFEST_NAME: &str = "appendonlydir/appendonly.aof.manifest";
/// The last opcode, and the checksum that stands for any.
const RDB_END: &[u8] = b"\xff\0\0\0\0\0\0\0\0";

/// An input is a dump without its end.
pub const RDB: Target = Target {
    name: "rdb",
    run: |input| load("dump.rdb", &[input, RDB_END].concat(), &[]),
    seeds: dumps,
    dictionary: || {
        let opcodes = (0xf0..=0xff).map(|opcode| vec![opcode]);
        opcodes
            .chain(words("REDIS0014 REDIS0004 VALKEY080"))
            .chain(samples::binary_words())
            .collect()
    },
    mutate: |_, _| None,
};

fn dumps() -> Vec<Bytes> {
    let mut server = Server::new();
    server.call("SET k v PX 5000");
    server.call(r##"FUNCTION LOAD "#!lua name=l\nredis.register_function('f', function() end)""##);
    server.call("SAVE");
    let saved = fs::read(server.folder.path().join("dump.rdb")).unwrap();
    let whole = [saved, samples::fixture("dump.rdb")].map(|mut dump| {
        dump.truncate(dump.len() - RDB_END.len());
        dump
    });
    let of_value = |value: Bytes| [b"REDIS0014", &value[..1], b"\x01k", &value[1..]].concat();
    samples::encoded_values().into_iter().map(of_value).chain(whole).collect()
}

/// An input is a log in a single file, which may start with a dump.
pub const LOG: Target = Target {
    name: "log",
    run: |input| {
        if !commands::asks_for_long_work(input) && !may_ask_for_huge_value(input) {
            load("appendonly.aof", input, LOG_IS_ON);
        }
    },
    seeds: || {
        let logged = |script: &String| commands::perform(script.as_bytes()).rig.take_effects();
        let mut logs: Vec<_> = samples::scripts().iter().map(logged).collect();
        logs.push([&dumps()[0], RDB_END, b"#TS:1\r\n", &logs[0]].concat());
        logs
    },
    dictionary: || {
        let bulk =
            |word: Bytes| [format!("${}\r\n", word.len()).as_bytes(), &word, b"\r\n"].concat();
        let framing = [samples::encode("MULTI"), samples::encode("EXEC"), b"#TS:1\r\n".into()];
        grammar::dictionary().into_iter().map(bulk).chain(framing).collect()
    },
    mutate: |input, rng| {
        let mut log = input.to_vec();
        rand::RngExt::random_ratio(rng, 1, 4).then(|| {
            cinnabar::fuzzing::encode_request(&mut log, &grammar::draw_command(input, rng));
            log
        })
    },
};

/// A log is replayed whatever the limits on size and memory are.
fn may_ask_for_huge_value(log: &[u8]) -> bool {
    let has_long_number = log.split(|byte| !byte.is_ascii_digit()).any(|digits| digits.len() > 6);
    let has = |names: &[&str]| names.iter().any(|name| contains(log, name));
    has(&["BF.LOADCHUNK"]) || (has_long_number && has(&["SETBIT", "SETRANGE", "BITFIELD", "BF."]))
}

pub const MANIFEST: Target = Target {
    name: "manifest",
    run: |input| {
        let files = [
            (MANIFEST_NAME, input),
            ("appendonlydir/appendonly.aof.2.base.rdb", &[b"REDIS0009", RDB_END].concat()),
            ("appendonlydir/appendonly.aof.3.incr.aof", &samples::encode("RPUSH k a")),
            ("appendonlydir/cut", b"*1\r\n$4\r\nPI"),
        ];
        drop(Server::start(&files, LOG_IS_ON));
    },
    seeds: || {
        vec![samples::fixture(MANIFEST_NAME), b"file \"cut\" seq 1 type i startoffset 0".into()]
    },
    dictionary: || words("file seq type b i h cut appendonly.aof 9223372036854775806 '\"' #"),
    mutate: |_, _| None,
};

fn load(name: &str, contents: &[u8], settings: &[(&str, &str)]) {
    let Ok(mut server) = Server::start(&[(name, contents)], settings) else { return };
    // A log may leave the server in no state to answer.
    let may_shut_out = ["PAUSE", "ACL", "CONFIG"].iter().any(|word| contains(contents, word));
    if !may_shut_out && !server.rig.has_stopped() {
        server.exercise_keys();
    }
}
