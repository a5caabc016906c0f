//! A request apart from its connection: kept for later, or encoded for a log or a peer.

use smallvec::SmallVec;

use super::encode::{push_bulk, push_header};
use crate::text::FloatText;

/// A request's words, borrowed. Most requests fit on the stack.
pub type Words<'a> = SmallVec<[&'a [u8]; 16]>;

/// A request that outlives its read buffer: queued in a transaction, or blocked.
#[derive(Clone, Default)]
pub struct OwnedRequest {
    bytes: SmallVec<[u8; 64]>,
    lengths: SmallVec<[u32; 8]>,
}

impl OwnedRequest {
    pub fn new(words: &[&[u8]]) -> Self {
        let mut request = Self::default();
        request.bytes.reserve_exact(words.iter().map(|word| word.len()).sum());
        words.iter().for_each(|word| request.push(word));
        request
    }

    pub fn push(&mut self, word: &[u8]) {
        self.bytes.extend_from_slice(word);
        self.lengths.push(word.len() as u32);
    }

    pub fn words(&self) -> Words<'_> {
        let mut rest = &self.bytes[..];
        self.lengths.iter().filter_map(|len| rest.split_off(..*len as usize)).collect()
    }
}

/// Anything that can be one word of a request.
pub trait Word {
    fn encode(&self, out: &mut Vec<u8>);
}

macro_rules! words {
    ($($type:ty),+ => |$word:ident| $bytes:expr) => {$(
        impl Word for $type {
            #[inline]
            fn encode(&self, out: &mut Vec<u8>) {
                let $word = self;
                push_bulk(out, $bytes);
            }
        }
    )+};
}

words!([u8], Vec<u8>, Box<[u8]> => |word| word);
words!(str, String => |word| word.as_bytes());
words!(i64, u64, usize => |word| itoa::Buffer::new().format(*word).as_bytes());
words!(f64 => |word| &FloatText::new(*word));

impl<T: Word + ?Sized> Word for &T {
    #[inline]
    fn encode(&self, out: &mut Vec<u8>) {
        (**self).encode(out);
    }
}

#[inline]
pub fn encode_request(out: &mut Vec<u8>, words: &[impl Word]) {
    encode_request_from(out, &[], words);
}

/// Encodes a few words of mixed types, followed by many of one type.
#[inline]
pub fn encode_request_from(out: &mut Vec<u8>, head: &[&dyn Word], tail: &[impl Word]) {
    push_header(out, b'*', head.len() + tail.len());
    head.iter().for_each(|word| word.encode(out));
    tail.iter().for_each(|word| word.encode(out));
}
