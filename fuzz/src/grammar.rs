//! Draws commands from the syntax in their rows, as COMMAND DOCS gives it, with values at the edges.

use std::sync::LazyLock;

use cinnabar::{
    Config,
    fuzzing::{START_MS, TUNABLE, settings},
};
use rand::{RngExt, rngs::SmallRng, seq::IndexedRandom};

use crate::{Bytes, server::Server, value::Value, words};

const SMALL: &str = "0 1 1 2 2 3 5 10 100 -1 -2";
const INTEGERS: &str = "63 64 65 127 128 255 256 4096 65535 65536 -128 -4097 2147483647 2147483648 \
    -2147483648 -2147483649 4294967295 4294967296 70368744177663 281474976710656 9007199254740993 \
    9223372036854775 9223372036854776 4611686018427387904 -4611686018427387904 9223372036854775806 \
    9223372036854775807 -9223372036854775807 -9223372036854775808 18446744073709551615";
const FLOATS: &str = "0 -0 0.5 0.001 1.5 13.36 38.11 85.05112878 -85.05112878 180 -180 inf -inf nan \
    1e308 -1e308 5e-324 1e-300 1e17 1e4932 0x1p3 0.9999999999999999 (1 (-inf";
const IDS: &str = "* * $ > + - 0 0-1 1-1 2-1 3-1 1-* (1-1 (0-0 5-18446744073709551615 \
    18446744073709551615-* 18446744073709551615-18446744073709551615 9223372036854775808-0";
const STRINGS: &str = r#"a a b c d '' 1 7 -1 1.5 [a (b - + * k* k*->a # "\x00\xff\r\n" default
    0123456789012345678901234567890123456789012345678901234567890123456789"#;
const SCRIPT: &str = "'return redis.call(unpack(ARGV))'";

/// What the arguments with these names are drawn from.
const VOCABULARIES: &[(&[&str], &str)] = &[
    (&["id", "stream-id", "last-id", "max-deleted-id", "threshold", "end"], IDS),
    (&["start", "stop", "min", "max"], "- + - + 0 -1 1 (1 -inf +inf [a (c 1-1 9223372036854775807"),
    (&["group"], "g g g h"),
    (&["consumer"], "c c d"),
    (&["encoding"], "u1 i1 u8 i8 i33 u63 i64"),
    (&["script"], SCRIPT),
    (&["rule"], "on off nopass >a ~k* %R~a &* +@all -@write -get +config|get (~a +get) reset"),
    (&["type"], "string list set zset hash stream"),
    (&["numkeys", "numfields", "numids"], "1 1 1 2 2 3 0 9223372036854775807"),
];

/// Commands that their rows say too little about. `#` stands for an integer.
const EXTRAS: &[&str] = &["DEBUG CLOCK ADVANCE #", "DEBUG OBJECT k", "MULTI", "EXEC", "HELLO 3"];

struct Row {
    name: Vec<Bytes>,
    group: String,
    docs: Value,
}

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| rows(&Server::new().call("COMMAND DOCS")));

static SETTINGS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let names = settings(&Config::default()).into_iter().map(|(name, _)| name);
    names.filter(|name| TUNABLE.iter().any(|start| name.starts_with(start))).collect()
});

fn rows(listing: &Value) -> Vec<Row> {
    let of_pair = |pair: &[Value]| match pair[1].field("subcommands") {
        Some(subcommands) => rows(subcommands),
        None => vec![Row {
            name: words(&pair[0].text().replace('|', " ").to_uppercase()),
            group: pair[1].field("group").unwrap().text(),
            docs: pair[1].clone(),
        }],
    };
    listing.items().chunks(2).flat_map(of_pair).collect()
}

fn parts(docs: &Value) -> &[Value] {
    docs.field("arguments").map_or(&[], Value::items)
}

pub fn dictionary() -> Vec<Bytes> {
    fn keywords(docs: &Value) -> Vec<Bytes> {
        let own = docs.field("token").map(|token| token.bytes().to_vec());
        parts(docs).iter().flat_map(keywords).chain(own).collect()
    }
    let mut all: Vec<_> = [INTEGERS, FLOATS, IDS].into_iter().flat_map(words).collect();
    all.extend(ROWS.iter().flat_map(|row| [row.name.clone(), keywords(&row.docs)].concat()));
    all.sort();
    all.dedup();
    all
}

/// Mostly a command that suits one in `script`: of its family, and on its key.
pub fn draw_command(script: &[u8], rng: &mut SmallRng) -> Vec<Bytes> {
    let lines: Vec<_> = script.split(|byte| *byte == b'\n').collect();
    let model = cinnabar::split_words(lines.choose(rng).unwrap()).unwrap_or_default();
    let group = ROWS.iter().find(|row| model.starts_with(&row.name)).map(|row| &row.group);
    let keeps_group = group.is_some() && rng.random_ratio(2, 3);
    let rows: Vec<_> =
        ROWS.iter().filter(|row| !keeps_group || Some(&row.group) == group).collect();
    let row = rows.choose(rng).unwrap();
    let key = model.get(1).map_or(&b"k"[..], |key| key);
    let mut drawing = Drawing { words: row.name.clone(), key, rng };
    parts(&row.docs).iter().for_each(|part| drawing.argument(part));
    match drawing.rng.random_range(0..24) {
        0 => words(&EXTRAS.choose(rng).unwrap().replace('#', &integer_text(rng))),
        1 => words(&format!("CONFIG SET {} {}", SETTINGS.choose(rng).unwrap(), integer_text(rng))),
        2 => [words(&format!("EVAL {SCRIPT} 0")), drawing.words].concat(),
        _ => drawing.words,
    }
}

/// Another word of the same kind.
pub fn draw_like(word: &[u8], rng: &mut SmallRng) -> Bytes {
    match String::from_utf8_lossy(word) {
        text if text.parse::<i128>().is_ok() => integer_text(rng).into(),
        text if text.parse::<f64>().is_ok() => pick(FLOATS, rng),
        text if text.contains('-') || text == "*" => pick(IDS, rng),
        _ => pick(STRINGS, rng),
    }
}

fn pick(choices: &str, rng: &mut SmallRng) -> Bytes {
    words(choices).choose(rng).unwrap().clone()
}

fn integer_text(rng: &mut SmallRng) -> String {
    String::from_utf8(pick(if rng.random() { SMALL } else { INTEGERS }, rng)).unwrap()
}

struct Drawing<'a> {
    words: Vec<Bytes>,
    key: &'a [u8],
    rng: &'a mut SmallRng,
}

impl Drawing<'_> {
    fn argument(&mut self, docs: &Value) {
        let flags = docs.field("flags").map_or(&[][..], Value::items);
        let has = |flag: &str| flags.iter().any(|each| each.bytes() == flag.as_bytes());
        if has("optional") && self.rng.random_ratio(3, 5) {
            return;
        }
        // A list usually follows its length.
        let stated = self.words.last().and_then(|word| str::from_utf8(word).ok()?.parse().ok());
        let count = match stated {
            _ if !has("multiple") => 1,
            Some(count @ 1..=3) => count,
            _ => *[1, 1, 1, 2, 2, 3, 9].choose(self.rng).unwrap(),
        };
        for index in 0..count {
            let token = docs.field("token").filter(|_| index == 0 || has("multiple_token"));
            self.words.extend(token.map(|token| token.bytes().to_vec()));
            match &*docs.field("type").unwrap().text() {
                "pure-token" => {}
                "block" => parts(docs).iter().for_each(|part| self.argument(part)),
                "oneof" => {
                    let choice = parts(docs).choose(self.rng).unwrap();
                    self.argument(choice);
                }
                kind => {
                    let word = self.value(kind, &docs.field("name").unwrap().text());
                    self.words.push(word);
                }
            }
        }
    }

    fn value(&mut self, kind: &str, name: &str) -> Bytes {
        let rng = &mut *self.rng;
        let vocabulary = VOCABULARIES.iter().find(|(names, _)| names.contains(&name));
        match (kind, vocabulary) {
            ("key", _) if rng.random_ratio(3, 4) => self.key.into(),
            ("key", _) => pick("k other", rng),
            (_, Some((_, choices))) if kind == "string" || name.starts_with("num") => {
                pick(choices, rng)
            }
            ("unix-time", _) if rng.random() => {
                let time_ms = START_MS + rng.random_range(-1..3) * 1000;
                (if name.contains("milli") { time_ms } else { time_ms / 1000 }).to_string().into()
            }
            ("double", _) if rng.random() => pick(FLOATS, rng),
            ("integer" | "unix-time" | "double", _) => integer_text(rng).into(),
            _ if rng.random_ratio(1, 6) => integer_text(rng).into(),
            _ => pick(STRINGS, rng),
        }
    }
}
