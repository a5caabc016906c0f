//! Reads the commands of a log file, whole transactions at a time.
//!
//! The parser for clients forgives what it can. This one must tell a file that is merely cut short
//! from one that is damaged, and say where.

use std::{
    io::{self, Read},
    ops::Range,
};

use super::load::READ_LEN;
use crate::{resp::Words, text::parse_unsigned};

/// A sign, 20 digits and a line break.
const NUMBER_LINE_LEN_MAX: usize = 23;

pub enum Stop {
    CutShort,
    Damaged,
}

pub struct LogReader<R> {
    input: R,
    buffer: Vec<u8>,
    buffer_offset: u64,
    /// How much of the buffer is whole units.
    sound_len: usize,
    words: Vec<Range<usize>>,
    /// Where each command starts in the buffer, and its share of `words`.
    commands: Vec<(usize, Range<usize>)>,
    /// Where in the buffer parsing stopped, and why.
    stop: (usize, Stop),
}

impl<R: Read> LogReader<R> {
    /// `offset` is where in its file `input` starts.
    pub fn new(input: R, offset: u64) -> Self {
        Self {
            input,
            buffer: Vec::new(),
            buffer_offset: offset,
            sound_len: 0,
            words: Vec::new(),
            commands: Vec::new(),
            stop: (0, Stop::CutShort),
        }
    }

    /// Replaces the commands with the next ones. Returns false when no more can be read.
    pub fn read_on(&mut self) -> io::Result<bool> {
        if matches!(self.stop.1, Stop::Damaged) {
            return Ok(false);
        }
        let done_len = std::mem::take(&mut self.sound_len);
        self.buffer.drain(..done_len);
        self.buffer_offset += done_len as u64;
        self.stop.0 -= done_len;
        // An unfinished unit is parsed again from its start, which doubling keeps linear.
        let wanted_len = self.buffer.len().max(READ_LEN) as u64;
        if self.input.by_ref().take(wanted_len).read_to_end(&mut self.buffer)? == 0 {
            return Ok(false);
        }
        self.parse();
        Ok(true)
    }

    /// How many commands there are, MULTI and EXEC apart.
    pub fn len(&self) -> usize {
        self.commands.len()
    }

    pub fn offset_of(&self, index: usize) -> u64 {
        self.buffer_offset + self.commands[index].0 as u64
    }

    pub fn word(&self, index: usize, position: usize) -> Option<&[u8]> {
        let range = self.words[self.commands[index].1.clone()].get(position)?;
        Some(&self.buffer[range.clone()])
    }

    pub fn words(&self, index: usize) -> Words<'_> {
        let ranges = &self.words[self.commands[index].1.clone()];
        ranges.iter().map(|range| &self.buffer[range.clone()]).collect()
    }

    /// Where the last whole unit ends.
    pub fn sound_size(&self) -> u64 {
        self.buffer_offset + self.sound_len as u64
    }

    /// Once reading has ended: where the command starts that cannot be read, if it is damaged.
    pub fn damage_offset(&self) -> Option<u64> {
        let (start, stop) = &self.stop;
        let is_damaged = matches!(stop, Stop::Damaged) || ends_in_command(&self.buffer[*start..]);
        is_damaged.then_some(self.buffer_offset + *start as u64)
    }

    fn parse(&mut self) {
        self.words.clear();
        self.commands.clear();
        let (mut start, mut is_in_transaction, mut sound_count) = (0, false, 0);
        let stop = loop {
            let first_word = self.words.len();
            let end = match parse_command(&self.buffer, start, &mut self.words) {
                Ok(end) => end,
                Err(stop) => break stop,
            };
            let is = |name: &[u8]| {
                self.words.len() == first_word + 1
                    && self.buffer[self.words[first_word].clone()].eq_ignore_ascii_case(name)
            };
            if is(if is_in_transaction { b"EXEC" } else { b"MULTI" }) {
                is_in_transaction = !is_in_transaction;
            } else if is(b"MULTI") || is(b"EXEC") {
                break Stop::Damaged;
            } else if self.words.len() > first_word {
                self.commands.push((start, first_word..self.words.len()));
            }
            start = end;
            if !is_in_transaction {
                (self.sound_len, sound_count) = (end, self.commands.len());
            }
        };
        self.commands.truncate(sound_count);
        self.stop = (start, stop);
    }
}

/// Returns where the command ends. An annotation is a command without words.
#[inline]
fn parse_command(bytes: &[u8], start: usize, words: &mut Vec<Range<usize>>) -> Result<usize, Stop> {
    if bytes.get(start) == Some(&b'#') {
        let len = memchr::memchr(b'\n', &bytes[start..]).ok_or(Stop::CutShort)?;
        return Ok(start + len + 1);
    }
    let (count, mut position) = parse_number_line(bytes, start, b'*')?;
    if count == 0 {
        return Err(Stop::Damaged);
    }
    for _ in 0..count {
        let (len, word_start) = parse_number_line(bytes, position, b'$')?;
        position = word_start + len + 2;
        if bytes.get(word_start + len..position).ok_or(Stop::CutShort)? != b"\r\n" {
            return Err(Stop::Damaged);
        }
        words.push(word_start..word_start + len);
    }
    Ok(position)
}

/// Returns the number, and where the next line starts.
#[inline]
fn parse_number_line(bytes: &[u8], start: usize, sign: u8) -> Result<(usize, usize), Stop> {
    let (first, rest) = bytes[start..].split_first().ok_or(Stop::CutShort)?;
    let len = rest.iter().take(NUMBER_LINE_LEN_MAX).take_while(|b| b.is_ascii_digit()).count();
    match &rest[len..] {
        _ if *first != sign => Err(Stop::Damaged),
        [b'\r', b'\n', ..] => {
            let number = parse_unsigned(&rest[..len]).and_then(|number| u32::try_from(number).ok());
            Ok((number.ok_or(Stop::Damaged)? as usize, start + len + 3))
        }
        [] | [b'\r'] => Err(Stop::CutShort),
        _ => Err(Stop::Damaged),
    }
}

/// A damaged length makes the rest of the file look like one unfinished word. What gives it away
/// is that the file still ends with a whole command.
fn ends_in_command(unfinished: &[u8]) -> bool {
    const TRIES_MAX: usize = 16;
    let starts = memchr::memmem::rfind_iter(unfinished, b"\r\n*").map(|position| position + 2);
    starts.take(TRIES_MAX).any(|start| {
        parse_command(unfinished, start, &mut Vec::new()).is_ok_and(|end| end == unfinished.len())
    })
}
