//! Ids as arguments, and ids and entries as replies.

use smallvec::SmallVec;

use crate::{
    commands::prelude::*,
    resp::Word,
    text::parse_unsigned,
    types::stream::{Entry, Id},
};

const INVALID: Error = Error::new("ERR Invalid stream ID specified as stream command argument");

pub type Ids = SmallVec<[Id; 16]>;

/// `ms-seq`, or `ms` for its first id.
#[inline]
pub fn parse(text: &[u8]) -> Result<Id> {
    parse_or(text, 0)
}

#[inline]
pub fn parse_all(texts: &[&[u8]]) -> Result<Ids> {
    let mut ids = Ids::with_capacity(texts.len());
    for text in texts {
        ids.push(parse(text)?);
    }
    Ok(ids)
}

/// Also takes `-` and `+`, the lowest id and the highest.
pub fn parse_bound(text: &[u8], default_seq: u64) -> Result<Id> {
    match text {
        b"-" => Ok(Id::MIN),
        b"+" => Ok(Id::MAX),
        _ => parse_or(text, default_seq),
    }
}

/// The first id of a range. A leading `(` leaves out the id that is given.
pub fn parse_start(text: &[u8]) -> Result<Id> {
    let [b'(', excluded @ ..] = text else { return parse_bound(text, 0) };
    parse(excluded)?.next().ok_or(Error::new("ERR invalid start ID for the interval"))
}

pub fn parse_end(text: &[u8]) -> Result<Id> {
    let [b'(', excluded @ ..] = text else { return parse_bound(text, u64::MAX) };
    parse_or(excluded, u64::MAX)?
        .previous()
        .ok_or(Error::new("ERR invalid end ID for the interval"))
}

#[inline]
fn parse_or(text: &[u8], default_seq: u64) -> Result<Id> {
    if let Some(id) = parse_usual(text) {
        return Ok(id);
    }
    let (ms, seq) = split(text)?;
    Ok(Id { ms, seq: seq.map_or(Ok(default_seq), number)? })
}

/// `ms-seq` in so few digits that neither can overflow.
#[inline]
fn parse_usual(text: &[u8]) -> Option<Id> {
    let digits = |text: &[u8]| {
        let (mut value, mut len) = (0, 0);
        while let Some(digit @ 0..10) = text.get(len).map(|byte| byte.wrapping_sub(b'0')) {
            (value, len) = (value * 10 + u64::from(digit), len + 1);
        }
        (len > 0).then_some((value, len))
    };
    let (ms, ms_len) = digits(&text[..text.len().min(19)])?;
    let rest = text[ms_len..].strip_prefix(b"-").filter(|rest| rest.len() <= 19)?;
    digits(rest).filter(|(_, len)| *len == rest.len()).map(|(seq, _)| Id { ms, seq })
}

/// The milliseconds, and the text after the dash if there is one.
pub fn split(text: &[u8]) -> Result<(u64, Option<&[u8]>)> {
    const LEN_MAX: usize = 127;
    let mut parts = text.splitn(2, |byte| *byte == b'-');
    let ms = parts.next().filter(|_| text.len() <= LEN_MAX).ok_or(INVALID)?;
    Ok((number(ms)?, parts.next()))
}

/// Redis lets blanks, a plus and zeros lead.
fn number(text: &[u8]) -> Result<u64> {
    match text.trim_ascii_start() {
        [b'-', digits @ ..] => parse_unsigned(digits).filter(|number| *number == 0),
        [b'+', digits @ ..] | digits => parse_unsigned(digits),
    }
    .ok_or(INVALID)
}

impl Word for Id {
    fn encode(&self, out: &mut Vec<u8>) {
        self.text().encode(out);
    }
}

pub trait StreamReply {
    fn id(&mut self, id: Id);

    /// Its id and then its fields, as two elements of an array that is already open.
    fn id_and_fields(&mut self, entry: Entry);

    fn entry(&mut self, entry: Entry);

    /// An array of them. Returns how many there were.
    fn entries<'a>(&mut self, entries: impl Iterator<Item = Entry<'a>>) -> usize;
}

impl StreamReply for Reply {
    #[inline]
    fn id(&mut self, id: Id) {
        self.bulk(&*id.text());
    }

    #[inline]
    fn id_and_fields(&mut self, entry: Entry) {
        self.id(entry.id);
        let (fields, mut digits) = (entry.fields(), itoa::Buffer::new());
        self.array(2 * fields.len());
        for (name, value) in fields {
            self.bulk(name.text(&mut digits));
            self.bulk(value.text(&mut digits));
        }
    }

    #[inline]
    fn entry(&mut self, entry: Entry) {
        self.array(2);
        self.id_and_fields(entry);
    }

    fn entries<'a>(&mut self, entries: impl Iterator<Item = Entry<'a>>) -> usize {
        let list = self.defer();
        let count = entries.map(|entry| self.entry(entry)).count();
        self.finish(list, Self::array, count);
        count
    }
}
