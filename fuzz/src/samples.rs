//! Where seeds come from: the transcripts, and values of every type and encoding.

use std::{fs, path::Path};

use cinnabar::fuzzing::encode_request;

use crate::{Bytes, server::Server, value::Value, words};

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests");

/// Each makes the key `k`. They use the names that the exercises do.
const VALUES: &[&str] = &[
    "SET k -70000",
    "SET k aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab",
    "PFADD k a b c",
    "RPUSH k a '' 1 -4097 32768 -8388609 2147483648 x y",
    "SADD k 1 2 70000 5000000000",
    "SADD k a b 1 c d",
    "ZADD k -inf a 0 b 0.1 c 1e18 d 3471579339700058 7",
    "HSET k a 1 b x c '' d 4",
    "HSET k a 1 b x c 3 d 4; HPEXPIRE k 5000 FIELDS 2 a b",
    "XADD k 1-1 a 1; XADD k 2-1 a 2; XADD k 3-1 b x c y; XADD k 4-1 a 4; XDEL k 3-1",
    "XADD k 1-1 a 1; XADD k 2-1 a 2; XGROUP CREATE k g 0; XREADGROUP GROUP g c STREAMS k >",
    "XADD k 1-1 a 1; XADD k IDMP p i * a 1; XGROUP CREATE k g 0; XREADGROUP GROUP g c STREAMS k >; \
     XNACK k g FAIL IDS 1 1-1",
    "BF.RESERVE k 0.1 2; BF.MADD k a b c d",
];

pub const LOW_THRESHOLDS: &[(&str, &str)] = &[
    ("hash-max-listpack-entries", "3"),
    ("set-max-listpack-entries", "3"),
    ("set-max-intset-entries", "3"),
    ("zset-max-listpack-entries", "3"),
    ("list-max-listpack-size", "3"),
    ("stream-node-max-entries", "3"),
];

/// Forms that only older servers write, without version and checksum: ziplists of a list, a sorted
/// set, a hash and a quicklist; an intset; a zipmap; scores as text; and listpacks.
const OLD_VALUES: &str = r#"
    "\x0a\x10\x10\0\0\0\x0d\0\0\0\x02\0\0\x01a\x03\xf2\xff"
    "\x0c\x10\x10\0\0\0\x0d\0\0\0\x02\0\0\x01a\x03\xf2\xff"
    "\x0d\x10\x10\0\0\0\x0d\0\0\0\x02\0\0\x01a\x03\xf2\xff"
    "\x0e\x01\x10\x10\0\0\0\x0d\0\0\0\x02\0\0\x01a\x03\xf2\xff"
    "\x0b\x0c\x02\0\0\0\x02\0\0\0\x01\0\x02\0"
    "\x09\x07\x01\x01a\x01\0b\xff"
    "\x03\x02\x01a\x031.5\x01b\xfe"
    "\x10\x0c\x0c\0\0\0\x02\0\x81a\x02\x01\x01\xff"
    "\x11\x0c\x0c\0\0\0\x02\0\x81a\x02\x01\x01\xff"
    "\x14\x0c\x0c\0\0\0\x02\0\x81a\x02\x01\x01\xff"
    "\x12\x01\x02\x0c\x0c\0\0\0\x02\0\x81a\x02\x01\x01\xff"
    "\x19\0\0\0\0\0\x03\0\0\x0e\x0e\0\0\0\x03\0\x81a\x02\x01\x01\0\x01\xff"
"#;

/// Lengths, integers and times at their limits, as RDB and listpacks spell them.
pub fn binary_words() -> Vec<Bytes> {
    let limits = [0, 1, -1, i64::MAX, i64::MIN, 1 << 46, 1 << 48, u32::MAX.into(), i32::MAX.into()];
    let spell = |number: i64| {
        let (big, little) = (number.to_be_bytes(), number.to_le_bytes());
        [
            little.to_vec(),
            [&[0x80], &big[4..]].concat(),
            [&[0x81], &big[..]].concat(),
            [&[0xf4], &little[..], &[9]].concat(),
        ]
    };
    let floats = [f64::NAN, f64::INFINITY, -0.0, 1.0].map(|float| float.to_le_bytes().to_vec());
    limits.into_iter().flat_map(spell).chain(floats).collect()
}

pub fn fixture(name: &str) -> Bytes {
    fs::read(Path::new(TESTS).join("fixtures/releases/0.1.0").join(name)).unwrap()
}

/// For each value, small and large, a server that holds it.
pub fn servers() -> impl Iterator<Item = Server> {
    let settings = VALUES.iter().flat_map(|lines| [(lines, &[][..]), (lines, LOW_THRESHOLDS)]);
    settings.map(|(lines, settings)| {
        let mut server = Server::start(&[], settings).unwrap();
        lines.split(';').for_each(|line| assert!(!server.call(line).is_error(), "{line}"));
        server
    })
}

/// Values as RDB encodes them, each after its type.
pub fn encoded_values() -> Vec<Bytes> {
    let body = |payload: Value| payload.bytes()[..payload.bytes().len() - 10].to_vec();
    let own = servers().map(|mut server| body(server.call("DUMP k")));
    own.chain(words(&OLD_VALUES.replace("\\0", "\\x00"))).collect()
}

/// Short runs of commands, one to a line. A line may start with `@2` or `@3` for its connection.
pub fn scripts() -> Vec<String> {
    const LINE_COUNT_MAX: usize = 24;
    let mut scripts: Vec<_> = VALUES.iter().map(|lines| lines.replace("; ", "\n")).collect();
    for file in fs::read_dir(Path::new(TESTS).join("transcripts")).unwrap() {
        for case in fs::read_to_string(file.unwrap().path()).unwrap().split("\n## ") {
            let lines = case.lines().filter(|line| !line.starts_with([' ', '#'])).skip(1);
            let plain = |line: &str| {
                let line = line.replace("!sleep", "DEBUG CLOCK ADVANCE");
                let words = line.split(' ').filter(|word| !word.starts_with(['~', '!']));
                words.collect::<Vec<_>>().join(" ")
            };
            let lines: Vec<_> = lines.map(plain).collect();
            scripts.extend(lines.chunks(LINE_COUNT_MAX).map(|lines| lines.join("\n")));
        }
    }
    scripts
}

pub fn encode(script: &str) -> Bytes {
    let mut requests = Vec::new();
    script.lines().for_each(|line| encode_request(&mut requests, &words(line)));
    requests
}
