//! A list: one [`Block`] while it is short, and a [`Chain`] of them beyond that.
//!
//! An element costs one byte beside its contents, or nine from 247 bytes up, and integers are
//! stored in binary. Both ends take constant time. A position takes a binary search and a walk
//! through at most half a block.

mod block;
mod chain;
mod element;
#[cfg(test)]
mod tests;

use std::ops::Range;

use block::Block;
use chain::Chain;
pub use element::Element;

use super::{Data, prefetch};
use crate::config::Config;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Front,
    Back,
}

impl End {
    #[inline]
    pub fn pick<T>(self, front: T, back: T) -> T {
        if self == Self::Front { front } else { back }
    }

    pub fn opposite(self) -> Self {
        self.pick(Self::Back, Self::Front)
    }
}

/// How much one block may hold.
#[derive(Clone, Copy)]
pub struct Limit {
    count_max: usize,
    size_max: usize,
}

impl Limit {
    #[inline]
    pub fn of(config: &Config) -> Self {
        Self::new(config.list_max_listpack_size)
    }

    /// From the value of `list-max-listpack-size`.
    #[inline]
    pub fn new(setting: i32) -> Self {
        match setting {
            0.. => Self { count_max: setting.max(1) as usize, size_max: 8192 },
            _ => {
                Self { count_max: u16::MAX.into(), size_max: 2048 << setting.unsigned_abs().min(5) }
            }
        }
    }

    #[inline]
    fn allows(self, count: usize, size: usize) -> bool {
        count <= self.count_max && size <= self.size_max
    }

    #[inline]
    fn scaled(self, times: usize, divided_by: usize) -> Self {
        let scale = |amount| amount * times / divided_by;
        Self { count_max: scale(self.count_max), size_max: scale(self.size_max) }
    }
}

#[derive(Clone)]
pub struct List(Form);

#[derive(Clone)]
enum Form {
    Short(Block),
    Long(Box<Chain>),
}

const _: () = assert!(size_of::<List>() <= 16);

impl Default for List {
    fn default() -> Self {
        Self(Form::Short(Block::default()))
    }
}

impl List {
    #[inline]
    pub fn len(&self) -> usize {
        match &self.0 {
            Form::Short(block) => block.len(),
            Form::Long(chain) => chain.len(),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn peek(&self, end: End) -> Option<Element<'_>> {
        match &self.0 {
            Form::Short(block) => block.iter().next_from(end),
            Form::Long(chain) => chain.end_block(end)?.iter().next_from(end),
        }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Element<'_>> {
        self.range(0..self.len())
    }

    pub fn block_count(&self) -> usize {
        if let Form::Long(chain) = &self.0 { chain.block_count() } else { 1 }
    }

    /// The length and the elements of each block from the `index`th on, which must exist.
    pub fn blocks_from(
        &self,
        index: usize,
    ) -> impl Iterator<Item = (usize, impl Iterator<Item = Element<'_>>)> {
        let (short, long) = match &self.0 {
            Form::Short(block) => (Some(block), None),
            Form::Long(chain) => (None, Some(chain.blocks_from(index))),
        };
        short.into_iter().chain(long.into_iter().flatten()).map(|block| (block.len(), block.iter()))
    }

    /// `range` must lie within the list.
    #[inline]
    pub fn range(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = Element<'_>> {
        let (short, long) = match &self.0 {
            Form::Short(block) => (block.range(range.start, range.end), None),
            Form::Long(chain) => (Default::default(), Some(chain.runs(range))),
        };
        short.chain(long.into_iter().flatten().flatten())
    }

    #[inline]
    pub fn push(&mut self, end: End, element: Element, limit: Limit) {
        match self.form_for(element, limit) {
            Form::Short(block) => block.push(end, element, limit),
            Form::Long(chain) => chain.push(end, element, limit),
        }
    }

    /// Removes `count` elements from one end, or all if there are fewer.
    #[inline]
    pub fn remove(&mut self, end: End, count: usize, limit: Limit) {
        match &mut self.0 {
            Form::Short(block) => block.remove(end, count),
            Form::Long(chain) => chain.remove(end, count),
        }
        self.shrink(limit);
    }

    /// `position` may be anything up to the length.
    pub fn insert(&mut self, position: usize, element: Element, limit: Limit) {
        if position == self.len() {
            self.push(End::Back, element, limit);
        } else {
            self.splice(position, 0, element, limit);
        }
    }

    /// `position` must be that of an element.
    pub fn set(&mut self, position: usize, element: Element, limit: Limit) {
        self.splice(position, 1, element, limit);
        self.shrink(limit);
    }

    /// Takes the form that adding `element` would give it. Redis does so even for an insertion
    /// that then fails, and OBJECT ENCODING shows it.
    pub fn prepare_for(&mut self, element: Element, limit: Limit) {
        self.form_for(element, limit);
    }

    /// Removes up to `count_max` copies of `unwanted`, starting at `end`. Returns how many.
    pub fn remove_equal(
        &mut self,
        end: End,
        unwanted: Element,
        count_max: usize,
        limit: Limit,
    ) -> usize {
        let count = match &mut self.0 {
            Form::Short(block) => block.remove_equal(end, unwanted, count_max, limit),
            Form::Long(chain) => chain.remove_equal(end, unwanted, count_max, limit),
        };
        if count > 0 {
            self.shrink(limit);
        }
        count
    }

    fn splice(&mut self, position: usize, removed: usize, element: Element, limit: Limit) {
        match self.form_for(element, limit) {
            Form::Short(block) => assert!(block.try_splice(position, removed, element, limit)),
            Form::Long(chain) => chain.splice(position, removed, element, limit),
        }
    }

    /// Becomes long unless one block has room for `element` too. A second byte is counted for each
    /// element, so that the change comes about where Redis's does.
    #[inline]
    fn form_for(&mut self, element: Element, limit: Limit) -> &mut Form {
        if let Form::Short(block) = &mut self.0
            && !limit.allows(block.len() + 1, block.size() + block.len() + element.body_size())
        {
            let mut chain = Box::<Chain>::default();
            chain.attach(End::Back, std::mem::take(block));
            self.0 = Form::Long(chain);
        }
        &mut self.0
    }

    /// A list becomes short only at half the limit, so that one near it does not go back and forth.
    #[inline]
    fn shrink(&mut self, limit: Limit) {
        match &mut self.0 {
            Form::Short(block) => block.shrink(),
            Form::Long(chain) if chain.is_within(limit.scaled(1, 2)) => self.shorten(limit),
            Form::Long(_) => {}
        }
    }

    #[cold]
    fn shorten(&mut self, limit: Limit) {
        let mut block = Block::default();
        self.iter().for_each(|element| block.push(End::Back, element, limit));
        self.0 = Form::Short(block);
    }
}

impl Data for List {
    #[inline]
    fn heap_size(&self) -> usize {
        match &self.0 {
            Form::Short(block) => block.heap_size(),
            Form::Long(chain) => chain.heap_size(),
        }
    }

    fn encoding(&self) -> &'static str {
        match self.0 {
            Form::Short(_) => "listpack",
            Form::Long(_) => "quicklist",
        }
    }

    #[inline]
    fn is_spent(&self) -> bool {
        self.is_empty()
    }

    #[inline]
    fn prefetch(&self, _member: Option<&[u8]>, step: u8) -> bool {
        match &self.0 {
            Form::Short(block) => block.prefetch(step),
            Form::Long(chain) if step > 0 => chain.prefetch(step - 1),
            Form::Long(chain) => {
                prefetch(&**chain);
                true
            }
        }
    }
}
