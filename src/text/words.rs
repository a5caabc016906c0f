//! Words separated by spaces and quoted as in redis-cli: inline requests and config lines.

use std::fmt::{self, Write};

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("unbalanced quotes")]
pub struct UnbalancedQuotes;

pub fn split_words(mut line: &[u8]) -> Result<Vec<Vec<u8>>, UnbalancedQuotes> {
    let mut words = Vec::new();
    loop {
        line = line.trim_ascii_start();
        if line.is_empty() {
            return Ok(words);
        }
        let is_bare = |byte: &&u8| !b" \t\r\n\"'".contains(byte);
        let (bare, rest) = line.split_at(line.iter().take_while(is_bare).count());
        let mut word = bare.to_vec();
        line = match rest {
            [quote @ (b'"' | b'\''), quoted @ ..] => unquote(quoted, *quote, &mut word)?,
            _ => rest,
        };
        words.push(word);
    }
}

/// Appends the text up to the closing quote to `word`, and returns what follows it.
fn unquote<'a>(
    mut text: &'a [u8],
    quote: u8,
    word: &mut Vec<u8>,
) -> Result<&'a [u8], UnbalancedQuotes> {
    let hex = |digit: &u8| char::from(*digit).to_digit(16);
    loop {
        let (byte, rest) = match (quote, text) {
            (_, []) => return Err(UnbalancedQuotes),
            (b'"', [b'\\', b'x', high, low, rest @ ..])
                if let (Some(high), Some(low)) = (hex(high), hex(low)) =>
            {
                ((high * 16 + low) as u8, rest)
            }
            (b'"', [b'\\', letter, rest @ ..]) => {
                let escape = ESCAPES.iter().find(|(_, name)| name == letter);
                (escape.map_or(*letter, |(byte, _)| *byte), rest)
            }
            (b'\'', [b'\\', b'\'', rest @ ..]) => (b'\'', rest),
            (_, [byte, rest @ ..]) if *byte == quote => {
                let ends_word = rest.first().is_none_or(u8::is_ascii_whitespace);
                return if ends_word { Ok(rest) } else { Err(UnbalancedQuotes) };
            }
            (_, [byte, rest @ ..]) => (*byte, rest),
        };
        word.push(byte);
        text = rest;
    }
}

const ESCAPES: [(u8, u8); 7] = [
    (b'\n', b'n'),
    (b'\r', b'r'),
    (b'\t', b't'),
    (7, b'a'),
    (8, b'b'),
    (b'"', b'"'),
    (b'\\', b'\\'),
];

/// Shows any bytes as one printable, quoted word that [`split_words`] reads back.
pub struct Quoted<'a>(pub &'a [u8]);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_char('"')?;
        for byte in self.0 {
            match ESCAPES.iter().find(|(escaped, _)| escaped == byte) {
                Some((_, name)) => write!(out, "\\{}", char::from(*name))?,
                None if (b' '..=b'~').contains(byte) => out.write_char(char::from(*byte))?,
                None => write!(out, "\\x{byte:02x}")?,
            }
        }
        out.write_char('"')
    }
}

/// A word as [`split_words`] reads it back, bare if it can be.
pub fn quote_if_needed(word: &[u8]) -> String {
    let is_plain = |byte: &u8| byte.is_ascii_graphic() && !b"\"'\\".contains(byte);
    match !word.is_empty() && word.iter().all(is_plain) {
        true => String::from_utf8_lossy(word).into(),
        false => Quoted(word).to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoting_round_trips_every_byte() {
        let bytes: Vec<u8> = (0..=255).collect();
        let line = format!("a\t{} 'it\\'s' \"\"", Quoted(&bytes));
        let expected = [b"a".to_vec(), bytes, b"it's".to_vec(), Vec::new()];
        assert_eq!(split_words(line.as_bytes()).unwrap(), expected);
    }

    #[test]
    fn a_quote_must_close_and_end_its_word() {
        assert_eq!(split_words(b"\"a"), Err(UnbalancedQuotes));
        assert_eq!(split_words(b"'a'b"), Err(UnbalancedQuotes));
    }
}
