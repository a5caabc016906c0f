//! The keys of one database that have a deadline, in order of time.
//!
//! ```text
//! stacks: time -> top page      page, 256 bytes:  | time | page below | len | 60 key hashes |
//! ```
//!
//! A key's record is its 4-byte hash, and its entry holds the record's ticket: page and index. A
//! record is removed by moving the top of its stack into the hole, so pages stay full.
//!
//! A distant deadline is rounded down by up to 1/128 of its distance, which bounds the number of
//! stacks. A record may thus fire early, never late; its key is then filed again, more precisely.
//! For the same reason a deadline can be put off without touching its record, which is all that
//! locks and rate limiters do to it.

use std::collections::{BTreeMap, btree_map};

use rand::{Rng, RngExt};
use slab::Slab;

const PAGE_LEN: usize = 60;
const TICKETS_PER_PAGE: u32 = 64;
const NO_PAGE: u32 = u32::MAX;

struct Page {
    fires_ms: i64,
    below: u32,
    len: u32,
    hashes: [u32; PAGE_LEN],
}

const _: () = assert!(size_of::<Page>() == 256);

#[derive(Clone, Copy)]
pub struct Record {
    pub hash: u32,
    pub ticket: u32,
}

#[derive(Default)]
pub struct Timers {
    stacks: BTreeMap<i64, u32>,
    pages: Slab<Box<Page>>,
}

impl Timers {
    /// Returns the new record's ticket.
    pub fn add(&mut self, hash: u32, due_ms: i64, now_ms: i64) -> u32 {
        let precision = 1 << (due_ms.saturating_sub(now_ms) / 128).max(1).ilog2();
        let fires_ms = due_ms & !(precision - 1);
        let top = self.stacks.entry(fires_ms).or_insert(NO_PAGE);
        if self.pages.get(*top as usize).is_none_or(|page| page.len as usize == PAGE_LEN) {
            *top = self.pages.insert(Box::new(Page {
                fires_ms,
                below: *top,
                len: 0,
                hashes: [0; PAGE_LEN],
            })) as u32;
        }
        let page = &mut self.pages[*top as usize];
        page.hashes[page.len as usize] = hash;
        page.len += 1;
        *top * TICKETS_PER_PAGE + page.len - 1
    }

    /// If another record moves into the hole, returns it with its old ticket: its key now has `ticket`.
    pub fn remove(&mut self, ticket: u32) -> Option<Record> {
        let btree_map::Entry::Occupied(mut stack) = self.stacks.entry(self.fires_ms(ticket)) else {
            unreachable!("every page is in a stack");
        };
        let top = *stack.get();
        let page = &mut self.pages[top as usize];
        page.len -= 1;
        let last = Record {
            hash: page.hashes[page.len as usize],
            ticket: top * TICKETS_PER_PAGE + page.len,
        };
        let is_emptied = page.len == 0;
        self.pages[(ticket / TICKETS_PER_PAGE) as usize].hashes
            [(ticket % TICKETS_PER_PAGE) as usize] = last.hash;
        if is_emptied {
            match self.pages.remove(top as usize).below {
                NO_PAGE => stack.remove(),
                below => stack.insert(below),
            };
        }
        if self.pages.is_empty() && self.pages.capacity() > 64 {
            self.pages = Slab::new();
        }
        (last.ticket != ticket).then_some(last)
    }

    pub fn fires_ms(&self, ticket: u32) -> i64 {
        self.pages[(ticket / TICKETS_PER_PAGE) as usize].fires_ms
    }

    pub fn next_ms(&self) -> Option<i64> {
        self.stacks.keys().next().copied()
    }

    /// The top page of the earliest stack, last record first: removing in that order moves none.
    pub fn earliest(&self) -> impl Iterator<Item = Record> {
        self.stacks.values().take(1).flat_map(|top| {
            (0..self.pages[*top as usize].len).rev().map(|index| self.record(*top, index))
        })
    }

    pub fn random(&self, rng: &mut impl Rng) -> Option<Record> {
        // After a mass expiry most page numbers are vacant.
        const TRIES_MAX: usize = 64;
        let numbers = 0..self.pages.capacity().max(1);
        let mut drawn = (0..TRIES_MAX).map(|_| rng.random_range(numbers.clone()));
        let page = drawn.find(|page| self.pages.contains(*page)).or(self
            .stacks
            .values()
            .next()
            .map(|top| *top as usize))?;
        Some(self.record(page as u32, rng.random_range(0..self.pages[page].len)))
    }

    pub fn heap_size(&self) -> usize {
        self.pages.len() * size_of::<Page>() + (self.pages.capacity() + self.stacks.len()) * 16
    }

    fn record(&self, page: u32, index: u32) -> Record {
        Record {
            hash: self.pages[page as usize].hashes[index as usize],
            ticket: page * TICKETS_PER_PAGE + index,
        }
    }
}
