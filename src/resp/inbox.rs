//! A connection's input, and the requests parsed from it.
//!
//! ```text
//! buffer    *2 $3 GET $1 a  *2 $3 GET $1 b  *3 $3 SET $1 c $9 val
//!           '---- run ----' '-- waiting --' '-- partial --'^ scanned
//! words           GET    a        GET    b        SET    c
//! ```
//!
//! Words are ranges of the buffer, so parsing copies nothing. A request that arrives in pieces
//! resumes at its next word, and a declared length reserves nothing.

use std::ops::Range;

use super::{Error, Result};
use crate::text::{parse_integer, split_words};

/// The longest inline request, and the longest line that should hold a length.
const LINE_LEN_MAX: usize = 64 * 1024;
const WORD_COUNT_MAX: i64 = i32::MAX as i64;
const UNAUTHENTICATED_WORD_COUNT_MAX: i64 = 10;
const UNAUTHENTICATED_WORD_LEN_MAX: i64 = 16 * 1024;
/// It bounds the lists that a client's waiting input takes.
const EARLY_COUNT_MAX: usize = 1024;

#[derive(Clone, Copy)]
pub struct Limits {
    pub word_len_max: usize,
    pub authenticated: bool,
}

/// Where a request ends, in `words` and in `buffer`.
#[derive(Clone, Copy, Default)]
struct End {
    word: usize,
    byte: usize,
}

#[derive(Default)]
pub struct Inbox {
    buffer: Vec<u8>,
    scanned: usize,
    words: Vec<Range<usize>>,
    requests: Vec<End>,
    /// How many of `requests` have been run, and where the last of those ends.
    run: usize,
    run_end: End,
    /// How many words the partial request still lacks.
    missing_words: usize,
    malformed: Option<Error>,
}

impl Inbox {
    /// Where arriving bytes are appended.
    pub fn buffer(&mut self) -> &mut Vec<u8> {
        &mut self.buffer
    }

    /// Bytes received and not yet run.
    pub fn len(&self) -> usize {
        self.buffer.len() - self.run_end.byte
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn heap_size(&self) -> usize {
        self.buffer.capacity()
            + (self.words.capacity() + self.requests.capacity()) * size_of::<End>()
    }

    /// Where its memory starts, for prefetching.
    pub fn allocations(&self) -> [*const u8; 3] {
        [self.buffer.as_ptr(), self.words.as_ptr().cast(), self.requests.as_ptr().cast()]
    }

    /// Gives up the buffer of an inbox that is empty.
    pub fn release_storage(&mut self) -> Vec<u8> {
        /// Lists for a request or two stay; others would add up over many idle connections.
        const KEPT_LEN_MAX: usize = 16;
        debug_assert!(self.is_empty());
        self.discard_run_requests();
        if self.words.capacity() > KEPT_LEN_MAX {
            (self.words, self.requests) = (Vec::new(), Vec::new());
        }
        std::mem::take(&mut self.buffer)
    }

    /// How many parsed requests wait to be run.
    #[inline]
    pub fn waiting(&self) -> usize {
        self.requests.len() - self.run
    }

    /// The `index`th waiting request.
    #[inline]
    pub fn request(&self, index: usize) -> Request<'_> {
        let index = self.run + index;
        let start = index.checked_sub(1).map_or(0, |previous| self.requests[previous].word);
        Request { buffer: &self.buffer, words: &self.words[start..self.requests[index].word] }
    }

    /// The `index`th waiting request as it arrived, unless it was inline.
    #[inline]
    pub fn bytes_of(&self, index: usize) -> &[u8] {
        let start = if index == 0 { self.run_end } else { self.requests[self.run + index - 1] };
        &self.buffer[start.byte..self.requests[self.run + index].byte]
    }

    /// Drops the first `count` waiting requests.
    #[inline]
    pub fn advance(&mut self, count: usize) {
        if count > 0 {
            self.run += count;
            self.run_end = self.requests[self.run - 1];
        }
    }

    /// Unless some are waiting already, parses up to `count_max` requests. Malformed input is
    /// reported once the requests before it have been run.
    pub fn parse(&mut self, count_max: usize, limits: Limits) -> Result<usize> {
        if self.waiting() == 0 {
            self.discard_run_requests();
            // A pipeline gets its lists in one step; few words are shorter than 16 bytes on the wire.
            self.words.reserve((self.len() / 16).min(4 * count_max));
            self.requests.reserve((self.len() / 32).min(count_max));
            while self.malformed.is_none() && self.requests.len() < count_max {
                if limits.authenticated && self.parse_common_request() {
                    continue;
                }
                match self.parse_request(limits) {
                    Ok(true) => {}
                    Ok(false) => break,
                    Err(error) => self.malformed = Some(error),
                }
            }
        }
        match &self.malformed {
            Some(error) if self.waiting() == 0 => Err(error.clone()),
            _ => Ok(self.waiting()),
        }
    }

    /// Parses for a thread that does not know the limits of the moment. It takes what a client that
    /// has logged in may always send, and leaves the rest for [`Self::parse`] to judge.
    pub fn parse_early(&mut self) {
        let _ = self.parse(EARLY_COUNT_MAX, Limits { word_len_max: 1 << 20, authenticated: true });
        self.malformed = None;
    }

    fn discard_run_requests(&mut self) {
        self.words.drain(..self.run_end.word);
        self.requests.clear();
        (self.run, self.run_end.word) = (0, 0);
        if self.missing_words == 0 {
            self.run_end.byte = self.scanned;
        }
        // Moving the rest only once it is the smaller part keeps a long backlog linear.
        let spent = self.run_end.byte;
        if spent > 0 && spent >= self.len() {
            self.buffer.drain(..spent);
            self.words.iter_mut().for_each(|word| *word = word.start - spent..word.end - spent);
            (self.scanned, self.run_end.byte) = (self.scanned - spent, 0);
        }
    }

    /// The fast path: takes a request that is whole, well formed, and has only words of under
    /// 1,000 bytes. It leaves any other untouched, and returns false.
    #[inline]
    fn parse_common_request(&mut self) -> bool {
        let (buffer, word_count) = (&self.buffer[..], self.words.len());
        let header = short_length_line(buffer, self.scanned, b'*');
        let Some((count @ 1.., mut next)) = header.filter(|_| self.missing_words == 0) else {
            return false;
        };
        for _ in 0..count {
            let word = short_length_line(buffer, next, b'$').map(|(len, start)| start..start + len);
            let Some(word) = word.filter(|word| word.end + 2 <= buffer.len()) else {
                self.words.truncate(word_count);
                return false;
            };
            next = word.end + 2;
            self.words.push(word);
        }
        self.scanned = next;
        self.requests.push(End { word: self.words.len(), byte: next });
        true
    }

    /// Returns whether it reached the end of a request.
    #[inline(never)]
    fn parse_request(&mut self, limits: Limits) -> Result<bool> {
        if self.missing_words == 0 {
            match self.buffer.get(self.scanned) {
                None => return Ok(false),
                Some(b'*') => {}
                Some(_) => return self.parse_inline(),
            }
            let Some((count, after)) = length_line(&self.buffer, self.scanned, "mbulk")? else {
                return Ok(false);
            };
            match count.filter(|count| *count <= WORD_COUNT_MAX) {
                None => return Err(malformed("invalid multibulk length")),
                Some(count) if count > UNAUTHENTICATED_WORD_COUNT_MAX && !limits.authenticated => {
                    return Err(malformed("unauthenticated multibulk length"));
                }
                Some(count) => (self.missing_words, self.scanned) = (count.max(0) as usize, after),
            }
            if self.missing_words == 0 {
                return Ok(true);
            }
        }
        while self.missing_words > 0 {
            let Some(word) = bulk_word(&self.buffer, self.scanned, limits)? else {
                return Ok(false);
            };
            (self.missing_words, self.scanned) = (self.missing_words - 1, word.end + 2);
            self.words.push(word);
        }
        self.requests.push(End { word: self.words.len(), byte: self.scanned });
        Ok(true)
    }

    /// Unquoting never lengthens a word, so the words are written back over their line.
    fn parse_inline(&mut self) -> Result<bool> {
        let unread = &self.buffer[self.scanned..];
        let Some(len) = memchr::memchr(b'\n', unread) else {
            return if unread.len() > LINE_LEN_MAX {
                Err(malformed("too big inline request"))
            } else {
                Ok(false)
            };
        };
        let words =
            split_words(&unread[..len]).map_err(|_| malformed("unbalanced quotes in request"))?;
        let mut start = self.scanned;
        self.scanned += len + 1;
        for word in &words {
            self.buffer[start..][..word.len()].copy_from_slice(word);
            self.words.push(start..start + word.len());
            start += word.len();
        }
        if !words.is_empty() {
            self.requests.push(End { word: self.words.len(), byte: self.scanned });
        }
        Ok(true)
    }
}

/// One parsed request. It has at least one word.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    buffer: &'a [u8],
    words: &'a [Range<usize>],
}

impl<'a> Request<'a> {
    #[inline]
    pub fn len(&self) -> usize {
        self.words.len()
    }

    #[inline]
    pub fn word(&self, index: usize) -> Option<&'a [u8]> {
        self.words.get(index).map(|range| &self.buffer[range.clone()])
    }

    #[inline(always)]
    pub fn words<'list>(&self, list: &'list mut WordList<'a>) -> &'list [&'a [u8]] {
        let words = self.words.iter().map(|range| &self.buffer[range.clone()]);
        if let Some(few) = list.few.get_mut(..self.words.len()) {
            few.iter_mut().zip(words).for_each(|(place, word)| *place = word);
            return few;
        }
        list.many.clear();
        list.many.extend(words);
        &list.many
    }
}

/// Room for the words of one request after another.
#[derive(Default)]
pub struct WordList<'a> {
    few: [&'a [u8]; 16],
    many: Vec<&'a [u8]>,
}

/// Reads `$<length>\r\n<bytes>\r\n` at `start`, if all of it has arrived.
#[inline]
fn bulk_word(buffer: &[u8], start: usize, limits: Limits) -> Result<Option<Range<usize>>> {
    let Some((len, after)) = length_line(buffer, start, "bulk")? else { return Ok(None) };
    if buffer[start] != b'$' {
        return Err(Error::joined(&[
            b"ERR Protocol error: expected '$', got '",
            &[buffer[start]],
            b"'",
        ]));
    }
    match len {
        Some(len @ 0..) if len as usize <= limits.word_len_max => {
            if len > UNAUTHENTICATED_WORD_LEN_MAX && !limits.authenticated {
                return Err(malformed("unauthenticated bulk length"));
            }
            let end = after + len as usize;
            Ok((end + 2 <= buffer.len()).then_some(after..end))
        }
        _ => Err(malformed("invalid bulk length")),
    }
}

/// Reads the number after the type byte at `start`, and finds where the next line begins.
#[inline]
fn length_line(buffer: &[u8], start: usize, kind: &str) -> Result<Option<(Option<i64>, usize)>> {
    let unread = &buffer[start..];
    if let Some((len, after)) = short_length_line(buffer, start, b'$') {
        return Ok(Some((Some(len as i64), after)));
    }
    match memchr::memchr(b'\r', unread) {
        Some(len) if len + 2 <= unread.len() => {
            Ok(Some((unread.get(1..len).and_then(parse_integer), start + len + 2)))
        }
        None if unread.len() > LINE_LEN_MAX => {
            Err(malformed(&format!("too big {kind} count string")))
        }
        _ => Ok(None),
    }
}

/// Like [`length_line`], for a line of this type with up to three digits.
#[inline(always)]
fn short_length_line(buffer: &[u8], start: usize, kind: u8) -> Option<(usize, usize)> {
    let digit = |byte: u8| usize::from(byte - b'0');
    let [first, line @ ..] = *buffer.get(start..)?.first_chunk::<6>()?;
    match line {
        _ if first != kind => None,
        [a @ b'0'..=b'9', b'\r', ..] => Some((digit(a), start + 4)),
        [a @ b'1'..=b'9', b @ b'0'..=b'9', b'\r', ..] => {
            Some((digit(a) * 10 + digit(b), start + 5))
        }
        [a @ b'1'..=b'9', b @ b'0'..=b'9', c @ b'0'..=b'9', b'\r', _] => {
            Some((digit(a) * 100 + digit(b) * 10 + digit(c), start + 6))
        }
        _ => None,
    }
}

#[cold]
fn malformed(cause: &str) -> Error {
    format!("ERR Protocol error: {cause}").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: Limits = Limits { word_len_max: 1 << 29, authenticated: true };

    fn feed(inbox: &mut Inbox, bytes: &[u8], requests: &mut Vec<String>) -> Result {
        inbox.buffer().extend_from_slice(bytes);
        while inbox.parse(2, LIMITS)? > 0 {
            let request = inbox.request(0);
            let words: Vec<_> =
                (0..request.len()).filter_map(|index| request.word(index)).collect();
            requests.push(String::from_utf8(words.join(&b'|')).unwrap());
            inbox.advance(1);
        }
        Ok(())
    }

    #[test]
    fn requests_may_be_split_anywhere() {
        let long = "x".repeat(120);
        let input = format!(
            "*2\r\n$3\r\nGET\r\n$0\r\n\r\n\r\n*0\r\nECHO \"a b\"\n*-1\r\n*1\r\n$120\r\n{long}\r\nPING\r\n"
        );
        for piece_len in 1..=input.len() {
            let (mut inbox, mut requests) = (Inbox::default(), Vec::new());
            for piece in input.as_bytes().chunks(piece_len) {
                feed(&mut inbox, piece, &mut requests).unwrap();
            }
            assert_eq!(requests, ["GET|", "ECHO|a b", &long, "PING"]);
            assert!(inbox.is_empty());
        }
    }

    #[test]
    fn requests_before_malformed_input_still_run() {
        let mut requests = Vec::new();
        let outcome = feed(&mut Inbox::default(), b"PING\r\n*1\r\n$-1\r\n", &mut requests);
        assert_eq!(outcome, Err(malformed("invalid bulk length")));
        assert_eq!(requests, ["PING"]);
    }

    #[test]
    fn early_parsing_judges_nothing() {
        let mut inbox = Inbox::default();
        inbox.buffer().extend(b"PING\r\n*1\r\n$2000000\r\n");
        inbox.parse_early();
        assert_eq!(inbox.waiting(), 1);
        let mut requests = Vec::new();
        feed(&mut inbox, &[b'x'; 2_000_002], &mut requests).unwrap();
        assert_eq!(requests.iter().map(String::len).collect::<Vec<_>>(), [4, 2_000_000]);
    }

    #[test]
    fn a_declared_length_reserves_nothing() {
        let mut inbox = Inbox::default();
        feed(&mut inbox, b"*2000000000\r\n$500000000\r\n", &mut Vec::new()).unwrap();
        assert!(inbox.heap_size() < 1024);
    }
}
