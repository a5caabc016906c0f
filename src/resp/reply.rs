//! The reply writer, which alone knows how RESP2 and RESP3 differ.
//!
//! Layout: one buffer of encoded replies, and beside it the large values that go out by
//! reference, each with the buffer offset where it belongs.

use bytes::Bytes;

use super::{
    Error,
    encode::{push_bulk, push_header, push_word, short_bulk_header},
};
use crate::text::{FloatText, eight_digits};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Protocol {
    #[default]
    Resp2,
    Resp3,
}

#[derive(Default)]
pub struct Reply {
    bytes: Vec<u8>,
    shared: Vec<(usize, Bytes)>,
    shared_len: usize,
    pub protocol: Protocol,
}

/// A place in the output to roll back to.
#[derive(Clone, Copy)]
pub struct Mark(usize);

/// An aggregate whose length is given once its elements are written.
#[must_use]
pub struct Deferred(usize);

/// Room for a one-digit header; a longer one shifts the elements.
const DEFERRED_HEADER: &[u8] = b"*0\r\n";

impl Reply {
    pub fn new(protocol: Protocol) -> Self {
        Self { protocol, ..Self::default() }
    }

    #[inline]
    pub fn is_resp3(&self) -> bool {
        self.protocol == Protocol::Resp3
    }

    #[inline]
    pub fn ok(&mut self) {
        self.bytes.extend_from_slice(b"+OK\r\n");
    }

    pub fn status(&mut self, text: impl AsRef<[u8]>) {
        self.line(b'+', text.as_ref());
    }

    pub fn error(&mut self, error: &Error) {
        self.line(b'-', error.text());
    }

    /// Takes any integer type; `true` and `false` give 1 and 0 in both protocols.
    #[inline]
    pub fn integer(&mut self, value: impl TryInto<i64>) {
        match value.try_into().unwrap_or(i64::MAX) {
            value @ 0.. => push_header(&mut self.bytes, b':', value as usize),
            value => self.line(b':', itoa::Buffer::new().format(value).as_bytes()),
        }
    }

    pub fn boolean(&mut self, value: bool) {
        if self.is_resp3() {
            self.line(b'#', if value { b"t" } else { b"f" })
        } else {
            self.integer(value)
        }
    }

    #[inline]
    pub fn double(&mut self, value: f64) {
        let whole = value as u32;
        if whole >= 100_000_000 || f64::from(whole).to_bits() != value.to_bits() {
            return self.double_text(&FloatText::new(value));
        }
        // Most scores are small whole numbers, whose reply is put together in registers.
        let (digits, len) = eight_digits(whole);
        let head = match self.protocol {
            Protocol::Resp2 => short_bulk_header(len),
            Protocol::Resp3 => (b','.into(), 1),
        };
        push_word(&mut self.bytes, head, (digits, len));
    }

    /// A double that the caller has already printed.
    #[inline]
    pub fn double_text(&mut self, text: &[u8]) {
        if self.is_resp3() { self.line(b',', text) } else { self.bulk(text) }
    }

    pub fn big_number(&mut self, digits: &[u8]) {
        if self.is_resp3() { self.line(b'(', digits) } else { self.bulk(digits) }
    }

    #[inline]
    pub fn bulk(&mut self, value: impl AsRef<[u8]>) {
        push_bulk(&mut self.bytes, value.as_ref());
    }

    #[inline]
    pub fn bulk_integer(&mut self, value: impl itoa::Integer) {
        self.bulk(itoa::Buffer::new().format(value));
    }

    #[inline]
    pub fn bulk_or_null(&mut self, value: Option<impl AsRef<[u8]>>) {
        match value {
            Some(value) => self.bulk(value),
            None => self.null(),
        }
    }

    /// A bulk string that is sent from where it lies.
    pub fn bulk_shared(&mut self, value: Bytes) {
        push_header(&mut self.bytes, b'$', value.len());
        self.shared_len += value.len();
        self.shared.push((self.bytes.len(), value));
        self.bytes.extend_from_slice(b"\r\n");
    }

    /// Text for people to read; `format` is `txt` or `mkd`.
    pub fn verbatim(&mut self, format: &[u8; 3], text: impl AsRef<[u8]>) {
        if !self.is_resp3() {
            return self.bulk(text);
        }
        push_header(&mut self.bytes, b'=', text.as_ref().len() + 4);
        for part in [format, &b":"[..], text.as_ref(), b"\r\n"] {
            self.bytes.extend_from_slice(part);
        }
    }

    #[inline]
    pub fn null(&mut self) {
        if self.is_resp3() {
            self.bytes.extend_from_slice(b"_\r\n")
        } else {
            self.bytes.extend_from_slice(b"$-1\r\n")
        }
    }

    pub fn null_array(&mut self) {
        if self.is_resp3() { self.null() } else { self.bytes.extend_from_slice(b"*-1\r\n") }
    }

    #[inline]
    pub fn array(&mut self, len: usize) {
        push_header(&mut self.bytes, b'*', len);
    }

    pub fn bulks(
        &mut self,
        values: impl IntoIterator<Item: AsRef<[u8]>, IntoIter: ExactSizeIterator>,
    ) {
        let values = values.into_iter();
        self.array(values.len());
        values.for_each(|value| self.bulk(value));
    }

    #[inline]
    pub fn set(&mut self, len: usize) {
        self.aggregate(b'~', len, len);
    }

    /// Followed by `len` keys, each with its value.
    #[inline]
    pub fn map(&mut self, len: usize) {
        self.aggregate(b'%', len, 2 * len);
    }

    /// A message that no request asked for.
    pub fn push(&mut self, len: usize) {
        self.aggregate(b'>', len, len);
    }

    /// Followed by `len` pairs, each opened with [`Self::pair`]: nested in RESP3, flat in RESP2.
    #[inline]
    pub fn pairs(&mut self, len: usize) {
        self.aggregate(b'*', len, 2 * len);
    }

    #[inline]
    pub fn pair(&mut self) {
        if self.is_resp3() {
            self.array(2);
        }
    }

    /// A map's key; the value follows, as in `reply.field("length").integer(3)`.
    pub fn field(&mut self, name: &str) -> &mut Self {
        self.bulk(name);
        self
    }

    #[inline]
    pub fn defer(&mut self) -> Deferred {
        self.bytes.extend_from_slice(DEFERRED_HEADER);
        Deferred(self.bytes.len() - DEFERRED_HEADER.len())
    }

    /// Gives a deferred aggregate its header: `reply.finish(deferred, Reply::array, len)`.
    #[inline]
    pub fn finish(
        &mut self,
        Deferred(start): Deferred,
        header: impl FnOnce(&mut Self, usize),
        len: usize,
    ) {
        let end = self.bytes.len();
        header(self, len);
        let mut written = [0; 24];
        let header_len = self.bytes.len() - end;
        written[..header_len].copy_from_slice(&self.bytes[end..]);
        let growth = header_len - DEFERRED_HEADER.len();
        self.bytes.truncate(end + growth);
        if growth > 0 {
            self.bytes.copy_within(start..end, start + growth);
            let inside = self.shared.iter_mut().rev().take_while(|(offset, _)| *offset > start);
            inside.for_each(|(offset, _)| *offset += growth);
        }
        self.bytes[start..][..header_len].copy_from_slice(&written[..header_len]);
    }

    /// Bytes that are already a complete reply in this protocol.
    #[inline]
    pub fn encoded(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// The same, sent from where they lie. The first is copied, since marks count only copied bytes.
    pub fn encoded_shared(&mut self, mut bytes: Bytes) {
        if !bytes.is_empty() {
            self.bytes.extend_from_slice(&bytes.split_to(1));
            self.shared_len += bytes.len();
            self.shared.push((self.bytes.len(), bytes));
        }
    }

    #[inline]
    pub fn mark(&self) -> Mark {
        Mark(self.bytes.len())
    }

    pub fn len_since(&self, Mark(len): Mark) -> usize {
        let shared = self.shared.iter().rev().take_while(|(offset, _)| *offset > len);
        self.bytes.len() - len + shared.map(|(_, value)| value.len()).sum::<usize>()
    }

    pub fn roll_back(&mut self, Mark(len): Mark) {
        self.bytes.truncate(len);
        while let Some((_, value)) = self.shared.pop_if(|(offset, _)| *offset > len) {
            self.shared_len -= value.len();
        }
    }

    #[inline]
    pub fn clear(&mut self) {
        self.roll_back(Mark(0));
    }

    /// Puts an error in the place of what was written between two marks.
    pub fn replace_with_error(&mut self, replaced: std::ops::Range<Mark>, error: &Error) {
        let (Mark(start), Mark(end)) = (replaced.start, replaced.end);
        if start == end || end > self.bytes.len() {
            return;
        }
        let mut later = Self { bytes: self.bytes.split_off(end), ..Self::default() };
        for (offset, value) in self.shared.extract_if(.., |(offset, _)| *offset > end) {
            (self.shared_len, later.shared_len) =
                (self.shared_len - value.len(), later.shared_len + value.len());
            later.shared.push((offset - end, value));
        }
        self.roll_back(replaced.start);
        self.error(error);
        self.append(&mut later);
    }

    /// Moves everything in `later` to the end of this output.
    pub fn append(&mut self, later: &mut Self) {
        let base = self.bytes.len();
        self.shared.extend(later.shared.drain(..).map(|(offset, value)| (base + offset, value)));
        self.shared_len += std::mem::take(&mut later.shared_len);
        self.bytes.append(&mut later.bytes);
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.bytes.len() + self.shared_len
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The whole output, if no value in it is held by reference.
    #[inline]
    pub fn as_contiguous(&self) -> Option<&[u8]> {
        self.shared.is_empty().then_some(&self.bytes)
    }

    /// The whole output, after copying in any value held by reference.
    #[inline]
    pub fn make_contiguous(&mut self) -> &[u8] {
        if !self.shared.is_empty() {
            let mut whole = Vec::with_capacity(self.len());
            self.drain_chunks(|chunk| whole.extend_from_slice(&chunk));
            self.bytes = whole;
        }
        &self.bytes
    }

    /// Empties the output into `sink`, in order and in pieces that are never empty.
    pub fn drain_chunks(&mut self, mut sink: impl FnMut(Bytes)) {
        // A buffer that is mostly spare room is worth more here than pinned in a queue.
        let mut bytes = if self.bytes.len() < self.bytes.capacity() / 4 {
            Bytes::copy_from_slice(&self.bytes)
        } else {
            std::mem::take(&mut self.bytes).into()
        };
        let total = bytes.len();
        let mut sink = |chunk: Bytes| (!chunk.is_empty()).then(|| sink(chunk));
        for (offset, value) in self.shared.drain(..) {
            sink(bytes.split_to(offset - (total - bytes.len())));
            sink(value);
        }
        sink(bytes);
        self.bytes.clear();
        self.shared_len = 0;
    }

    pub fn capacity(&self) -> usize {
        self.bytes.capacity()
    }

    /// Trades the storage of an empty output, so that idle connections hold none.
    pub fn swap_storage(&mut self, empty: Vec<u8>) -> Vec<u8> {
        debug_assert!(self.is_empty() && empty.is_empty());
        std::mem::replace(&mut self.bytes, empty)
    }

    #[inline]
    fn aggregate(&mut self, resp3_kind: u8, resp3_len: usize, resp2_len: usize) {
        if self.is_resp3() {
            push_header(&mut self.bytes, resp3_kind, resp3_len)
        } else {
            self.array(resp2_len)
        }
    }

    /// A line break inside `text` would start a forged reply, so it becomes a space.
    fn line(&mut self, kind: u8, text: &[u8]) {
        self.bytes.push(kind);
        self.bytes.extend(
            text.iter().map(|&byte| if matches!(byte, b'\r' | b'\n') { b' ' } else { byte }),
        );
        self.bytes.extend_from_slice(b"\r\n");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deferred_header_moves_shared_values_with_their_elements() {
        let mut reply = Reply::default();
        reply.bulk_shared(Bytes::from("before"));
        let deferred = reply.defer();
        (0..10).for_each(|_| reply.bulk_shared(Bytes::from("x")));
        reply.finish(deferred, Reply::map, 5);
        let mark = reply.mark();
        reply.bulk_shared(Bytes::from("dropped"));
        reply.roll_back(mark);
        let expected = format!("$6\r\nbefore\r\n*10\r\n{}", "$1\r\nx\r\n".repeat(10));
        assert_eq!(reply.len(), expected.len());
        assert_eq!(reply.make_contiguous(), expected.as_bytes());
    }

    #[test]
    fn whole_doubles_are_written_like_any_other() {
        let numbers = (0..10_000).flat_map(|n| [n, n * 10_001]).chain([100_000_000, -1]);
        for value in numbers.map(f64::from).chain([-0.0, 0.5]) {
            for protocol in [Protocol::Resp2, Protocol::Resp3] {
                let (mut quick, mut plain) = (Reply::new(protocol), Reply::new(protocol));
                quick.double(value);
                plain.double_text(&FloatText::new(value));
                assert_eq!(quick.bytes, plain.bytes);
            }
        }
    }

    #[test]
    fn bulks_of_every_short_length_are_framed_alike() {
        let (mut reply, mut expected) = (Reply::default(), String::new());
        for text in (0..=20).map(|len| &"abcdefghijklmnopqrst"[..len]) {
            reply.bulk(text);
            expected += &format!("${}\r\n{text}\r\n", text.len());
        }
        assert_eq!(reply.make_contiguous(), expected.as_bytes());
    }

    #[test]
    fn line_breaks_cannot_forge_a_reply() {
        let mut reply = Reply::default();
        reply.error(&Error::new("ERR a\r\n+OK"));
        assert_eq!(reply.make_contiguous(), b"-ERR a  +OK\r\n");
    }
}
