//! How the values of settings are spelled. The error texts are those of Redis's CONFIG SET.

use std::{ffi::OsStr, fmt::Display, os::unix::ffi::OsStrExt, path::PathBuf};

use crate::text::{parse_integer, parse_unsigned};

pub trait Syntax<T> {
    const TAKES_SEVERAL_WORDS: bool = false;

    fn assign(&self, value: &mut T, text: &[u8]) -> Result<(), String>;
    fn show(&self, value: &T) -> Vec<u8>;
}

pub const fn takes_several_words<T, S: Syntax<T>>(_: &S) -> bool {
    S::TAKES_SEVERAL_WORDS
}

pub fn words(text: &[u8]) -> Vec<&[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).collect()
}

pub struct YesNo;

impl Syntax<bool> for YesNo {
    fn assign(&self, value: &mut bool, text: &[u8]) -> Result<(), String> {
        OneOf(&[("yes", true), ("no", false)])
            .assign(value, text)
            .map_err(|_| "argument must be 'yes' or 'no'".into())
    }

    fn show(&self, value: &bool) -> Vec<u8> {
        if *value { "yes" } else { "no" }.into()
    }
}

/// A whole number from the first bound to the second.
pub struct Integer(pub i64, pub i64);

impl Integer {
    fn check<T: TryFrom<i64>>(&self, number: i128) -> Result<T, String> {
        let Self(min, max) = *self;
        let inside = i64::try_from(number).ok().filter(|number| (min..=max).contains(number));
        inside
            .and_then(|number| number.try_into().ok())
            .ok_or(format!("argument must be between {min} and {max} inclusive"))
    }
}

impl<T: TryFrom<i64> + Display> Syntax<T> for Integer {
    fn assign(&self, value: &mut T, text: &[u8]) -> Result<(), String> {
        *value = self.check(
            parse_integer(text).ok_or("argument couldn't be parsed into an integer")?.into(),
        )?;
        Ok(())
    }

    fn show(&self, value: &T) -> Vec<u8> {
        value.to_string().into()
    }
}

/// A number of bytes within these bounds. It may have a unit: `1k` is 1000 and `1kb` 1024.
pub struct Size(pub i64, pub i64);

pub fn parse_size(text: &[u8]) -> Option<u64> {
    let (digits, unit) =
        text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let factor = match &unit.to_ascii_lowercase()[..] {
        b"" | b"b" => 1,
        b"k" => 1_000,
        b"m" => 1_000_000,
        b"g" => 1_000_000_000,
        b"kb" => 1 << 10,
        b"mb" => 1 << 20,
        b"gb" => 1 << 30,
        _ => return None,
    };
    // Redis takes a missing number for zero.
    if digits.is_empty() { Some(0) } else { parse_unsigned(digits)?.checked_mul(factor) }
}

impl Syntax<usize> for Size {
    fn assign(&self, value: &mut usize, text: &[u8]) -> Result<(), String> {
        *value = Integer(self.0, self.1)
            .check(parse_size(text).ok_or("argument must be a memory value")?.into())?;
        Ok(())
    }

    fn show(&self, value: &usize) -> Vec<u8> {
        value.to_string().into()
    }
}

/// File permissions.
pub struct Octal;

impl Syntax<u32> for Octal {
    fn assign(&self, value: &mut u32, text: &[u8]) -> Result<(), String> {
        let bits = u32::from_str_radix(&String::from_utf8_lossy(text), 8)
            .ok()
            .filter(|bits| *bits <= 0o777);
        *value = bits.ok_or("argument couldn't be parsed as an octal number up to 777")?;
        Ok(())
    }

    fn show(&self, value: &u32) -> Vec<u8> {
        format!("{value:o}").into()
    }
}

pub struct OneOf<T: 'static>(pub &'static [(&'static str, T)]);

impl<T: Copy + PartialEq> Syntax<T> for OneOf<T> {
    fn assign(&self, value: &mut T, text: &[u8]) -> Result<(), String> {
        let names = || self.0.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
        let chosen = self.0.iter().find(|(name, _)| name.as_bytes().eq_ignore_ascii_case(text));
        *value = chosen
            .ok_or_else(|| format!("argument(s) must be one of the following: {}", names()))?
            .1;
        Ok(())
    }

    fn show(&self, value: &T) -> Vec<u8> {
        self.0
            .iter()
            .find(|(_, choice)| choice == value)
            .map(|(name, _)| (*name).into())
            .unwrap_or_default()
    }
}

/// Any one word, taken as it is.
pub struct Verbatim;

impl Syntax<Vec<u8>> for Verbatim {
    fn assign(&self, value: &mut Vec<u8>, text: &[u8]) -> Result<(), String> {
        *value = text.into();
        Ok(())
    }

    fn show(&self, value: &Vec<u8>) -> Vec<u8> {
        value.clone()
    }
}

/// The empty word means no path.
impl Syntax<Option<PathBuf>> for Verbatim {
    fn assign(&self, value: &mut Option<PathBuf>, text: &[u8]) -> Result<(), String> {
        *value = (!text.is_empty()).then(|| OsStr::from_bytes(text).into());
        Ok(())
    }

    fn show(&self, value: &Option<PathBuf>) -> Vec<u8> {
        value.as_ref().map(|path| path.as_os_str().as_bytes().into()).unwrap_or_default()
    }
}

/// Any number of words.
pub struct WordList;

impl Syntax<Vec<String>> for WordList {
    const TAKES_SEVERAL_WORDS: bool = true;

    fn assign(&self, value: &mut Vec<String>, text: &[u8]) -> Result<(), String> {
        *value = words(text).into_iter().map(|word| String::from_utf8_lossy(word).into()).collect();
        Ok(())
    }

    fn show(&self, value: &Vec<String>) -> Vec<u8> {
        value.join(" ").into()
    }
}
