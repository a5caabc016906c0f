//! Sequences of commands, one to a line as in a transcript.

use cinnabar::{Quoted, fuzzing::encode_request, split_words};
use rand::{RngExt, rngs::SmallRng};

use crate::{
    Bytes, Target, contains, grammar,
    samples::{self, LOW_THRESHOLDS},
    server::Server,
};

pub const COMMANDS: Target = Target {
    name: "commands",
    run,
    seeds: || samples::scripts().into_iter().map(Bytes::from).collect(),
    dictionary: grammar::dictionary,
    mutate,
};

/// Beside not panicking, the server must leave a log and a dump that both rebuild its data.
fn run(script: &[u8]) {
    if asks_for_long_work(script) {
        return;
    }
    let mut server = perform(script);
    // During a pause, keys outlive their deadlines.
    if server.rig.has_stopped() || contains(script, "PAUSE") {
        return;
    }
    let (log, digest) = (server.rig.take_effects(), server.rig.digest());
    if log.is_empty() {
        return;
    }
    let may_differ = server.rig.has_negative_zero();
    server.rig.reload().expect("its own dump should load");
    assert!(server.rig.digest() == digest || may_differ, "the dump holds other data");
    if !contains(script, "set_repl") && !contains(script, "CONFIG") {
        let settings = [settings_for(script), &[("appendonly", "yes")]].concat();
        let replayed = Server::start(&[("appendonly.aof", &log)], &settings);
        let replayed = replayed.expect("its own log should load");
        assert!(replayed.rig.digest() == digest, "the log holds other data");
    }
}

/// A first line that is empty asks for the large encodings.
fn settings_for(script: &[u8]) -> &'static [(&'static str, &'static str)] {
    if script.starts_with(b"\n") { LOW_THRESHOLDS } else { &[] }
}

pub fn perform(script: &[u8]) -> Server {
    let mut server = Server::start(&[], settings_for(script)).unwrap();
    for words in script.split(|byte| *byte == b'\n').flat_map(split_words) {
        let (connection, words) = match &words[..] {
            [first, rest @ ..] if first == b"@2" => (1, rest),
            [first, rest @ ..] if first == b"@3" => (2, rest),
            all => (0, all),
        };
        let mut request = Vec::new();
        encode_request(&mut request, words);
        server.send(connection, &request);
    }
    server
}

/// Millions of random picks are allowed, and take too long here.
pub fn asks_for_long_work(input: &[u8]) -> bool {
    let digit_count = |text: &[u8]| text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let mut after_minus = input.split(|byte| *byte == b'-').skip(1);
    after_minus.any(|text| (5..=8).contains(&digit_count(text))) && contains(input, "RAND")
}

fn mutate(script: &[u8], rng: &mut SmallRng) -> Option<Bytes> {
    let mut lines: Vec<Bytes> = script.split(|byte| *byte == b'\n').map(Bytes::from).collect();
    let index = rng.random_range(0..lines.len());
    match rng.random_range(0..16) {
        0..=7 => {
            let connection = if rng.random_ratio(1, 8) { &b"@2 "[..] } else { b"" };
            let line = [connection, &spell(&grammar::draw_command(script, rng))].concat();
            lines.insert(rng.random_range(index..=lines.len()), line);
        }
        8..=10 => {
            let mut words = split_words(&lines[index]).ok().filter(|words| words.len() > 1)?;
            let position = rng.random_range(1..words.len());
            words[position] = grammar::draw_like(&words[position], rng);
            lines[index] = spell(&words);
        }
        11 => drop(lines.remove(index)),
        12 => lines.push(lines[index].clone()),
        13 => lines.insert(0, Vec::new()),
        _ => return None,
    }
    Some(lines.join(&b'\n'))
}

fn spell(words: &[Bytes]) -> Bytes {
    let is_plain = |byte: &u8| byte.is_ascii_graphic() && !b"\"'".contains(byte);
    let spell = |word: &Bytes| match !word.is_empty() && word.iter().all(is_plain) {
        true => word.clone(),
        false => Quoted(word).to_string().into(),
    };
    words.iter().map(spell).collect::<Vec<_>>().join(&b' ')
}
