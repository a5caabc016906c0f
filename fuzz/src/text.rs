//! Parsers that need no server.

use cinnabar::fuzzing::{Glob, Inbox, Limits};

use crate::{Bytes, Target, samples, words};

/// An input is a byte that chooses the limits, three lengths of pieces, and what a client sends.
pub const REQUESTS: Target = Target {
    name: "requests",
    run: |input| {
        let Some(([choice, piece_lens @ ..], stream)) = input.split_first_chunk::<4>() else {
            return;
        };
        let limits = Limits { word_len_max: 1 << 20, authenticated: choice & 1 == 0 };
        let pieces = piece_lens.map(|len| usize::from(len) + 1);
        let split = parse(stream, &pieces, usize::from(choice >> 1) + 1, limits);
        assert_eq!(split, parse(stream, &[usize::MAX], 64, limits));
    },
    seeds: || {
        let scripts = samples::scripts().into_iter().step_by(8);
        let streams = scripts.flat_map(|script| [samples::encode(&script), script.into()]);
        streams.map(|stream| [&[0, 0, 6, 40], &stream[..]].concat()).collect()
    },
    dictionary: || words(r#""\r\n" "*0\r\n" "*-1\r\n" "$0\r\n\r\n" $-1 $999 2147483648 '"\x' "'""#),
    mutate: |_, _| None,
};

/// Returns the requests, and the error that ended them.
fn parse(
    mut stream: &[u8],
    piece_lens: &[usize],
    window_len: usize,
    limits: Limits,
) -> (Vec<Vec<Bytes>>, Option<String>) {
    let (mut inbox, mut requests) = (Inbox::default(), Vec::new());
    for len in piece_lens.iter().cycle() {
        let Some(piece @ [_, ..]) = stream.split_off(..stream.len().min(*len)) else { break };
        inbox.buffer().extend(piece);
        loop {
            match inbox.parse(window_len, limits) {
                Ok(0) => break,
                Ok(_) => {}
                Err(error) => return (requests, Some(error.to_string())),
            }
            let request = inbox.request(0);
            requests.push((0..).map_while(|index| request.word(index)).map(Bytes::from).collect());
            inbox.advance(1);
        }
        if inbox.is_empty() {
            inbox.release_storage();
        }
    }
    (requests, None)
}

/// An input is a pattern and a text, with a comma between.
pub const GLOB: Target = Target {
    name: "glob",
    run: |input| {
        let parts: Vec<_> = input.splitn(2, |byte| *byte == b',').collect();
        let [pattern, text] = parts[..] else { return };
        if input.len() < 256 {
            let (glob, expected) = (Glob::new(pattern), matches(pattern, text));
            assert_eq!(glob.matches(text), expected);
            assert!(!expected || text.starts_with(glob.prefix()));
            assert!(glob.literal().is_none_or(|literal| (literal == text) == expected));
        }
    },
    seeds: || words(r"h?l*o,hello *[a-c]*[^xy],abz a\*[\]-,a*-"),
    dictionary: || words(r"* ? [ ] [^ - \ a-z"),
    mutate: |_, _| None,
};

/// The model: it keeps every length of the text's start that the pattern so far matches.
fn matches(mut pattern: &[u8], text: &[u8]) -> bool {
    if text.is_empty() {
        return pattern.is_empty();
    }
    let mut lens = vec![0];
    while let Some(first) = pattern.split_off_first() {
        let accepted: Vec<u8> = match first {
            b'*' => {
                lens = lens.first().map_or(Vec::new(), |least| (*least..=text.len()).collect());
                continue;
            }
            b'?' => text.into(),
            b'[' => class_members(&mut pattern, text),
            b'\\' => vec![*pattern.split_off_first().unwrap_or(first)],
            _ => vec![*first],
        };
        lens.retain(|len| text.get(*len).is_some_and(|byte| accepted.contains(byte)));
        lens.iter_mut().for_each(|len| *len += 1);
    }
    lens.contains(&text.len())
}

/// Takes a class off the pattern, and returns the bytes of the text that are in it.
fn class_members(pattern: &mut &[u8], text: &[u8]) -> Vec<u8> {
    let is_negated = pattern.starts_with(b"^");
    *pattern = &pattern[usize::from(is_negated)..];
    let mut ranges = Vec::new();
    while let Some(first) = pattern.split_off_first().filter(|byte| **byte != b']') {
        let (ends, len) = match (first, *pattern) {
            (b'\\', [escaped, ..]) => ([escaped; 2], 1),
            (_, [b'-', last, ..]) => ([first, last], 2),
            _ => ([first; 2], 0),
        };
        let [first, last] = ends.map(|byte| byte.cast_signed());
        ranges.extend([first..=last, last..=first]);
        *pattern = &pattern[len..];
    }
    let is_listed = |byte: &u8| ranges.iter().any(|range| range.contains(&byte.cast_signed()));
    text.iter().copied().filter(|byte| is_listed(byte) != is_negated).collect()
}
