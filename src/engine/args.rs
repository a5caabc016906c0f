//! The cursor through which a handler reads its arguments.

use std::ops::RangeInclusive;

use super::command::Command;
use crate::{
    resp::{Error, Result},
    text::{Extended, parse_float, parse_integer},
};

pub struct Args<'a> {
    command: &'static Command,
    request: &'a [&'a [u8]],
    rest: &'a [&'a [u8]],
}

impl<'a> Args<'a> {
    /// Starts after the command's name, or the subcommand's.
    #[inline]
    pub(super) fn new(
        command: &'static Command,
        is_subcommand: bool,
        request: &'a [&'a [u8]],
    ) -> Self {
        Self { command, request, rest: &request[1 + usize::from(is_subcommand)..] }
    }

    pub fn command(&self) -> &'static Command {
        self.command
    }

    /// All words, the name included.
    pub fn request(&self) -> &'a [&'a [u8]] {
        self.request
    }

    /// How many arguments are left.
    #[inline]
    pub fn len(&self) -> usize {
        self.rest.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline]
    pub fn peek(&self) -> Option<&'a [u8]> {
        self.rest.first().copied()
    }

    #[inline]
    pub fn optional(&mut self) -> Option<&'a [u8]> {
        self.rest.split_off_first().copied()
    }

    /// Like all readers here, it gives a syntax error if the arguments have run out.
    #[inline]
    pub fn word(&mut self) -> Result<&'a [u8]> {
        self.optional().ok_or(Error::SYNTAX)
    }

    /// Several at once: `let [key, value] = args.words()?`.
    #[inline]
    pub fn words<const N: usize>(&mut self) -> Result<[&'a [u8]; N]> {
        self.take(N)?.first_chunk().copied().ok_or(Error::SYNTAX)
    }

    #[inline]
    pub fn take(&mut self, count: usize) -> Result<&'a [&'a [u8]]> {
        self.rest.split_off(..count).ok_or(Error::SYNTAX)
    }

    #[inline]
    pub fn rest(&mut self) -> &'a [&'a [u8]] {
        std::mem::take(&mut self.rest)
    }

    /// The rest, two at a time. An odd one out is an error of arity.
    #[inline]
    pub fn pairs(&mut self) -> Result<&'a [[&'a [u8]; 2]]> {
        match self.rest().as_chunks() {
            (pairs, []) => Ok(pairs),
            _ => Err(self.wrong_arity()),
        }
    }

    #[inline]
    pub fn integer(&mut self) -> Result<i64> {
        self.word()?.integer()
    }

    /// An integer in `range`; anything else gets `error`.
    #[inline]
    pub fn integer_in(&mut self, range: RangeInclusive<i64>, error: Error) -> Result<i64> {
        self.word()?.integer_in(range, error)
    }

    /// An integer in `range`, with Redis's usual complaints.
    pub fn integer_between(&mut self, range: RangeInclusive<i64>) -> Result<i64> {
        let (value, min, max) = (self.integer()?, range.start(), range.end());
        let outside =
            || format!("ERR value is out of range, value must between {min} and {max}").into();
        range.contains(&value).then_some(value).ok_or_else(outside)
    }

    /// An integer from zero up.
    #[inline]
    pub fn count(&mut self) -> Result<usize> {
        self.integer_in(0..=i64::MAX, Error::NOT_POSITIVE).map(|count| count as usize)
    }

    /// Takes the next argument if it is this keyword.
    #[inline]
    pub fn keyword(&mut self, keyword: &str) -> bool {
        self.choice(&[(keyword, ())]).is_some()
    }

    /// Takes the next argument if it is one of these keywords, and returns what that stands for.
    #[inline]
    pub fn choice<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        let chosen = self.peek()?.choice(choices)?;
        self.rest = &self.rest[1..];
        Some(chosen)
    }

    /// Refuses arguments that are left over.
    #[inline]
    pub fn finish(&self) -> Result {
        if self.is_empty() { Ok(()) } else { Err(Error::SYNTAX) }
    }

    pub fn wrong_arity(&self) -> Error {
        Error::wrong_arity(self.command.name)
    }
}

/// The same readings, of a word that is already taken.
pub trait Argument: AsRef<[u8]> {
    #[inline]
    fn is(&self, keyword: &str) -> bool {
        self.as_ref().eq_ignore_ascii_case(keyword.as_bytes())
    }

    #[inline]
    fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(keyword, _)| self.is(keyword)).map(|(_, choice)| *choice)
    }

    #[inline]
    fn integer(&self) -> Result<i64> {
        parse_integer(self.as_ref()).ok_or(Error::NOT_INTEGER)
    }

    #[inline]
    fn integer_in(&self, range: RangeInclusive<i64>, error: Error) -> Result<i64> {
        parse_integer(self.as_ref()).filter(|value| range.contains(value)).ok_or(error)
    }

    #[inline]
    fn float(&self) -> Result<f64> {
        parse_float(self.as_ref()).ok_or(Error::NOT_FLOAT)
    }

    fn extended(&self) -> Result<Extended> {
        Extended::parse(self.as_ref()).ok_or(Error::NOT_FLOAT)
    }
}

impl Argument for [u8] {}
