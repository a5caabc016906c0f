//! `cjson.decode`. Like the original it takes any number that C can read, and any bytes in a string.

use std::borrow::Cow;

use super::{ESCAPES, Setting::*, Settings, expect_one_argument};
use crate::{
    scripting::{
        lua::{Fixed, Outcome, Raise, Returns, Stack},
        run::Run,
    },
    text::parse_float_loosely,
};

type Result<T = ()> = std::result::Result<T, Raise>;

pub fn decode(stack: &mut Stack, run: &mut Run) -> Outcome {
    expect_one_argument(stack)?;
    let text = stack.string(1)?;
    if matches!(text, [0, _, ..] | [_, 0, ..]) {
        return Err(Raise::message("JSON parser does not support UTF-16 or UTF-32"));
    }
    let mut decoder = Decoder { settings: Settings::load(stack, run), text, offset: 0, start: 0 };
    let first = decoder.token();
    decoder.value(stack, first, 0)?;
    match decoder.token() {
        Token::End => Ok(Returns::Values(1)),
        other => Err(decoder.unexpected(&other, "the end")),
    }
}

enum Token<'a> {
    /// One of `{}[]:,`.
    Mark(u8),
    String(Cow<'a, [u8]>),
    Number(f64),
    Boolean(bool),
    Null,
    End,
    Invalid(&'static str),
}

struct Decoder<'a> {
    settings: Settings,
    text: &'a [u8],
    offset: usize,
    /// Where the last token started, or went wrong.
    start: usize,
}

impl<'a> Decoder<'a> {
    fn value(&mut self, stack: &mut Stack, token: Token, depth: i32) -> Result {
        stack.check_memory(0)?;
        match token {
            Token::String(text) => stack.push_string(text),
            Token::Number(value) => stack.push_number(value),
            Token::Boolean(value) => stack.push_boolean(value),
            Token::Null => stack.push_null(),
            Token::Mark(opening @ (b'{' | b'[')) => {
                self.table(stack, opening == b'[', depth + 1)?
            }
            other => return Err(self.unexpected(&other, "value")),
        }
        Ok(())
    }

    fn table(&mut self, stack: &mut Stack, is_array: bool, depth: i32) -> Result {
        if depth > self.settings[DecodeDepthMax] || !stack.reserve(3) {
            return Err(Raise::message(format!(
                "Found too many nested data structures ({depth}) at character {}",
                self.offset
            )));
        }
        let table = stack.push_table(0, 0);
        if is_array && self.settings[MarksArrays] == 1 {
            stack.push_fixed(Fixed::JsonArrayMetatable);
            stack.set_metatable(table);
        }
        let (closing, separator) =
            if is_array { (b']', "comma or array end") } else { (b'}', "comma or object end") };
        let mut token = self.token();
        if matches!(token, Token::Mark(mark) if mark == closing) {
            return Ok(());
        }
        for index in 1.. {
            if is_array {
                self.value(stack, token, depth)?;
                stack.set_element(table, index);
            } else {
                self.key_and_value(stack, token, depth)?;
                stack.set_entry(table);
            }
            token = match self.token() {
                Token::Mark(b',') => self.token(),
                Token::Mark(mark) if mark == closing => break,
                other => return Err(self.unexpected(&other, separator)),
            };
        }
        Ok(())
    }

    fn key_and_value(&mut self, stack: &mut Stack, key: Token, depth: i32) -> Result {
        let Token::String(key) = key else {
            return Err(self.unexpected(&key, "object key string"));
        };
        stack.push_string(key);
        let value = match self.token() {
            Token::Mark(b':') => self.token(),
            other => return Err(self.unexpected(&other, "colon")),
        };
        self.value(stack, value, depth)
    }

    fn token(&mut self) -> Token<'a> {
        while let Some(b' ' | b'\t' | b'\n' | b'\r') = self.text.get(self.offset) {
            self.offset += 1;
        }
        self.start = self.offset;
        let rest = &self.text[self.offset..];
        let (token, len) = match rest {
            [] | [0, ..] => (Token::End, 0),
            [mark @ (b'{' | b'}' | b'[' | b']' | b':' | b','), ..] => (Token::Mark(*mark), 1),
            [b'"', ..] => return self.string().map_or_else(Token::Invalid, Token::String),
            [b't', b'r', b'u', b'e', ..] => (Token::Boolean(true), 4),
            [b'f', b'a', b'l', b's', b'e', ..] => (Token::Boolean(false), 5),
            [b'n', b'u', b'l', b'l', ..] => (Token::Null, 4),
            _ => self.number(rest),
        };
        self.offset += len;
        token
    }

    fn number(&self, rest: &[u8]) -> (Token<'a>, usize) {
        let is_signed = matches!(rest[0], b'-' | b'+');
        let unsigned = &rest[usize::from(is_signed)..];
        let is_named = |name: &&str| {
            unsigned
                .get(..name.len())
                .is_some_and(|word| word.eq_ignore_ascii_case(name.as_bytes()))
        };
        let name = ["infinity", "inf", "nan"].into_iter().find(is_named);
        let is_strict = self.settings[DecodesInvalid] == 0;
        let starts_as_json = matches!(rest[0], b'-' | b'0'..=b'9');
        if !starts_as_json && (is_strict || (name.is_none() && !is_signed)) {
            return (Token::Invalid("invalid token"), 0);
        }
        let is_unusual =
            name.is_some() || matches!(unsigned, [b'0', b'0'..=b'9' | b'x' | b'X', ..]);
        let len = usize::from(is_signed) + name.map_or_else(|| number_len(unsigned), str::len);
        let value = match name {
            Some("nan") => Some(if rest[0] == b'-' { -f64::NAN } else { f64::NAN }),
            _ => parse_float_loosely(&rest[..len]),
        };
        match value {
            Some(value) if !(is_strict && is_unusual) => (Token::Number(value), len),
            _ => (Token::Invalid("invalid number"), 0),
        }
    }

    fn string(&mut self) -> std::result::Result<Cow<'a, [u8]>, &'static str> {
        let (opening, mut unescaped) = (self.offset, Vec::new());
        self.offset += 1;
        loop {
            let rest = &self.text[self.offset..];
            let (plain, rest) =
                rest.split_at(memchr::memchr3(b'"', b'\\', 0, rest).unwrap_or(rest.len()));
            self.offset += plain.len();
            self.start = self.offset;
            if rest.starts_with(b"\"") {
                (self.start, self.offset) = (opening, self.offset + 1);
                if unescaped.is_empty() {
                    return Ok(plain.into());
                }
                unescaped.extend_from_slice(plain);
                return Ok(unescaped.into());
            }
            unescaped.extend_from_slice(plain);
            self.offset += match rest {
                [b'\\', b'u', ..] => {
                    let (character, len) = code_point(rest).ok_or("invalid unicode escape code")?;
                    unescaped.extend(character.encode_utf8(&mut [0; 4]).bytes());
                    len
                }
                [b'\\', after @ ..] => {
                    let escape = ESCAPES.iter().find(|(letter, _)| after.first() == Some(letter));
                    unescaped.push(escape.ok_or("invalid escape code")?.1);
                    2
                }
                _ => return Err("unexpected end of string"),
            };
        }
    }

    #[cold]
    fn unexpected(&self, token: &Token, expected: &str) -> Raise {
        let found = match token {
            Token::Mark(b'{') => "T_OBJ_BEGIN",
            Token::Mark(b'}') => "T_OBJ_END",
            Token::Mark(b'[') => "T_ARR_BEGIN",
            Token::Mark(b']') => "T_ARR_END",
            Token::Mark(b':') => "T_COLON",
            Token::Mark(_) => "T_COMMA",
            Token::String(_) => "T_STRING",
            Token::Number(_) => "T_NUMBER",
            Token::Boolean(_) => "T_BOOLEAN",
            Token::Null => "T_NULL",
            Token::End => "T_END",
            Token::Invalid(complaint) => complaint,
        };
        let place = self.start + 1;
        Raise::message(format!("Expected {expected} but found {found} at character {place}"))
    }
}

/// How much of `text` is a decimal or hexadecimal number without a sign.
fn number_len(text: &[u8]) -> usize {
    let is_hex = matches!(text, [b'0', b'x' | b'X', digit, ..] if digit.is_ascii_hexdigit());
    let (radix, exponent_letter) = if is_hex { (16, b'p') } else { (10, b'e') };
    let skip_digits = |start: usize, radix| {
        start + text[start..].iter().take_while(|byte| char::from(**byte).is_digit(radix)).count()
    };
    let mut len = skip_digits(if is_hex { 2 } else { 0 }, radix);
    if text.get(len) == Some(&b'.') {
        len = skip_digits(len + 1, radix);
    }
    if text.get(len).map(u8::to_ascii_lowercase) != Some(exponent_letter) {
        return len;
    }
    let exponent = len + 1 + usize::from(matches!(text.get(len + 1), Some(b'+' | b'-')));
    Some(skip_digits(exponent, 10)).filter(|end| *end > exponent).unwrap_or(len)
}

/// Reads one `\uXXXX`, or two that make a surrogate pair, and tells how many bytes that took.
fn code_point(text: &[u8]) -> Option<(char, usize)> {
    let units = text.chunks_exact(6).take(2).map_while(|escape| {
        let mut unit = [0; 2];
        hex::decode_to_slice(escape.strip_prefix(b"\\u")?, &mut unit).ok()?;
        Some(u16::from_be_bytes(unit))
    });
    let character = char::decode_utf16(units).next()?.ok()?;
    Some((character, 6 * character.len_utf16()))
}
