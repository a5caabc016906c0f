//! Commands with placeholders, rendered to RESP before any clock runs.
//!
//! | Placeholder | Gives |
//! |---|---|
//! | `{n}`, `{n/10}`, `{n%10}` | the request's number, counting from 0 |
//! | `{r1000}`, `{z1000}` | a random number below 1000: uniform, or skewed as by Zipf's law |
//! | `{=}` | the same number as the placeholder before; any number may end in `:8` for 8 digits |
//! | `{f116.2..116.6}` | a random decimal |
//! | `{x64}` | 64 random letters |
//! | `10*( a{i} b )` | those words ten times, with `{i}` from 0 to 9 |
//! | `@lock.lua`, `@lock.sha` | the text of `scripts/lock.lua`, or its SHA-1 |
//! | `@lock.library` | a library with that script as the function `run` |
//!
//! Words are quoted as in redis-cli, and the word `;` separates commands.

use std::io::Write;

use rand::{RngExt, rngs::SmallRng};
use sha1::{Digest, Sha1};

use crate::support::split;

enum Piece {
    Text(Vec<u8>),
    Number(Source, usize),
    Decimal(f64, f64),
    Letters(usize),
}

enum Source {
    Sequence { divisor: u64, modulus: u64 },
    Uniform(u64),
    Skewed(u64),
    Same,
}

type Word = Vec<Piece>;

pub struct Template {
    commands: Vec<Vec<Word>>,
}

fn sha1(text: &[u8]) -> String {
    hex::encode(Sha1::digest(text))
}

impl Template {
    pub fn parse(text: &str) -> Self {
        let strings = |text| split(text).into_iter().map(|word| String::from_utf8(word).unwrap());
        let (mut words, mut source) = (Vec::new(), strings(text));
        while let Some(word) = source.next() {
            match word.strip_suffix("*(").and_then(|times| times.parse().ok()) {
                None => words.push(word),
                Some(times) => {
                    let group: Vec<_> = source.by_ref().take_while(|word| word != ")").collect();
                    words.extend((0..times).flat_map(|i: usize| {
                        group.iter().map(move |word| word.replace("{i}", &i.to_string()))
                    }));
                }
            }
        }
        let command = |words: &[String]| words.iter().map(|word| parse_word(word)).collect();
        Self {
            commands: words
                .split(|word| word == ";")
                .filter(|words| !words.is_empty())
                .map(command)
                .collect(),
        }
    }

    /// Has a script run each command: its arguments are the script's keys, and its name follows.
    pub fn relay_through(&mut self, script: &str) {
        for words in &mut self.commands {
            let head = ["EVALSHA", &sha1(script.as_bytes()), &(words.len() - 1).to_string()];
            words.rotate_left(1);
            words.splice(..0, head.map(parse_word));
        }
    }

    pub fn command_count(&self) -> usize {
        self.commands.len()
    }

    pub fn render(&self, sequence: u64, rng: &mut SmallRng, out: &mut Vec<u8>) {
        let (mut word, mut number) = (Vec::with_capacity(128), 0);
        let mut numerals = itoa::Buffer::new();
        for command in &self.commands {
            write!(out, "*{}\r\n", command.len()).unwrap();
            for pieces in command {
                for piece in pieces {
                    match piece {
                        Piece::Text(text) => word.extend(text),
                        Piece::Decimal(low, high) => {
                            write!(word, "{:.6}", rng.random_range(*low..*high)).unwrap()
                        }
                        Piece::Letters(len) => {
                            let start = word.len();
                            word.resize(start + len, 0);
                            rng.fill(&mut word[start..]);
                            word[start..].iter_mut().for_each(|byte| *byte = b'a' + *byte % 26);
                        }
                        Piece::Number(source, width) => {
                            number = match source {
                                Source::Sequence { divisor, modulus } => {
                                    sequence / divisor % modulus
                                }
                                Source::Uniform(end) => rng.random_range(0..*end),
                                Source::Skewed(end) => {
                                    (*end as f64 + 1.0).powf(rng.random()) as u64 - 1
                                }
                                Source::Same => number,
                            };
                            let digits = numerals.format(number).as_bytes();
                            word.resize(word.len() + width.saturating_sub(digits.len()), b'0');
                            word.extend(digits);
                        }
                    }
                }
                for part in [b"$", numerals.format(word.len()).as_bytes(), b"\r\n", &word, b"\r\n"]
                {
                    out.extend_from_slice(part);
                }
                word.clear();
            }
        }
    }
}

fn parse_word(word: &str) -> Word {
    if let Some((name, form)) = word.strip_prefix('@').and_then(|file| file.split_once('.')) {
        let script = std::fs::read(format!(
            "{}/benches/compare/scripts/{name}.lua",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap();
        let head = b"#!lua name=bench\nredis.register_function('run', function(KEYS, ARGV)\n";
        return vec![Piece::Text(match form {
            "sha" => sha1(&script).into(),
            "library" => [head, &script[..], b"end)"].concat(),
            _ => script,
        })];
    }
    let piece = |(index, part): (usize, &str)| match index % 2 {
        0 => Piece::Text(part.into()),
        _ => parse_placeholder(part).unwrap_or_else(|| panic!("{{{part}}} is no placeholder")),
    };
    word.split(['{', '}']).enumerate().map(piece).collect()
}

fn parse_placeholder(text: &str) -> Option<Piece> {
    let (text, width) = text.split_once(':').unwrap_or((text, "0"));
    let source = match text.split_at_checked(1)? {
        ("x", len) => return Some(Piece::Letters(len.parse().ok()?)),
        ("f", range) => {
            return range.split_once("..").and_then(|(low, high)| {
                Some(Piece::Decimal(low.parse().ok()?, high.parse().ok()?))
            });
        }
        ("n", operation) => {
            let operand =
                |sign| operation.strip_prefix(sign).and_then(|operand: &str| operand.parse().ok());
            Source::Sequence {
                divisor: operand('/').unwrap_or(1),
                modulus: operand('%').unwrap_or(u64::MAX),
            }
        }
        ("r", end) => Source::Uniform(end.parse().ok()?),
        ("z", end) => Source::Skewed(end.parse().ok()?),
        ("=", "") => Source::Same,
        _ => return None,
    };
    Some(Piece::Number(source, width.parse().ok()?))
}
