//! The strings of one collection, gathered before it is built.
//!
//! A collection is then sized by what has really arrived, and a small one is built in one step.

use super::{
    error::Result,
    listpack::{self, Item},
    source::Source,
    ziplist,
};

/// The room that is kept from one collection to the next.
const KEPT_LEN_MAX: usize = 64 * 1024;

#[derive(Default)]
pub struct Strings {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Strings {
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.bytes.shrink_to(16 * KEPT_LEN_MAX);
        self.ends.clear();
        self.ends.shrink_to(KEPT_LEN_MAX);
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.bytes[start..self.ends[index]]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        (0..self.len()).map(|index| self.get(index))
    }

    #[inline]
    pub fn push(&mut self, item: Item) {
        self.bytes.extend_from_slice(item.text(&mut itoa::Buffer::new()));
        self.ends.push(self.bytes.len());
    }

    #[inline]
    pub fn read(&mut self, source: &mut Source, count: u64) -> Result {
        (0..count).try_for_each(|_| source.string().map(|string| self.push(Item::Bytes(string))))
    }

    pub fn read_listpack(&mut self, source: &mut Source) -> Result {
        listpack::Items::new(source.string()?)?
            .try_for_each(|item| item.map(|item| self.push(item)))
    }

    pub fn read_ziplist(&mut self, source: &mut Source) -> Result {
        ziplist::read(source.string()?, |item| self.push(item))
    }

    pub fn read_zipmap(&mut self, source: &mut Source) -> Result {
        ziplist::read_zipmap(source.string()?, |item| self.push(item))
    }
}
