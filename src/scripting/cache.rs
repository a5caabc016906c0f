//! The scripts that EVAL and SCRIPT LOAD have compiled.
//!
//! Layout: a slab of scripts with two indexes, by digest and by a fast hash of the body, so EVAL
//! computes SHA-1 only for a script that is new. A use costs one stamp; an eviction searches the
//! 500 scripts that may go for the oldest stamp, which is cheap beside compiling.

use std::{cell::Cell, hash::BuildHasher};

use foldhash::fast::RandomState;
use hashbrown::{HashMap, HashTable};
use sha1::{Digest as _, Sha1};
use slab::Slab;

use super::{
    flags::{self, Flags},
    footprint::Footprint,
    library,
    lua::{Lua, Reference},
    run::Kind,
    to_reply::error_text,
};
use crate::resp::{Error, Result};

/// Bounds on the scripts that only EVAL has brought. Those from SCRIPT LOAD stay.
const EVICTABLE_COUNT_MAX: usize = 500;
const EVICTABLE_SIZE_MAX: usize = 64 << 20;

/// SHA-1 in lower-case hexadecimal.
pub type Digest = [u8; 40];

pub fn digest(text: &[u8]) -> Digest {
    let mut digest = [0; 40];
    hex::encode_to_slice(Sha1::digest(text), &mut digest).expect("SHA-1 has 20 bytes");
    digest
}

pub struct Script {
    pub digest: Digest,
    pub flags: Option<Flags>,
    pub function: Reference,
    pub footprint: Footprint,
    body: Box<[u8]>,
    last_use: Cell<u64>,
}

pub struct Cache {
    pub lua: Lua,
    scripts: Slab<Script>,
    by_body: HashTable<usize>,
    by_digest: HashMap<Digest, usize>,
    hasher: RandomState,
    evictable: Vec<usize>,
    use_count: Cell<u64>,
    bodies_size: usize,
}

impl Cache {
    pub fn new() -> Self {
        Self {
            lua: library::sandbox(Kind::Script),
            scripts: Slab::new(),
            by_body: HashTable::new(),
            by_digest: HashMap::new(),
            hasher: RandomState::default(),
            evictable: Vec::new(),
            use_count: Cell::new(0),
            bodies_size: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.scripts.len()
    }

    /// Beside Lua's own.
    pub fn heap_size(&self) -> usize {
        self.bodies_size
            + self.scripts.capacity() * size_of::<Script>()
            + self.by_body.allocation_size()
            + self.by_digest.allocation_size()
    }

    #[inline]
    pub fn by_body(&self, body: &[u8]) -> Option<&Script> {
        self.index_of(body).map(|index| &self.scripts[index])
    }

    /// In either letter case.
    #[inline]
    pub fn by_digest(&self, digest: &[u8]) -> Option<&Script> {
        let digest = Digest::try_from(digest).ok()?.map(|byte| byte.to_ascii_lowercase());
        self.by_digest.get(&digest).map(|index| &self.scripts[*index])
    }

    #[inline]
    pub fn note_use(&self, script: &Script) {
        self.use_count.update(|count| count + 1);
        script.last_use.set(self.use_count.get());
    }

    /// Adds a script that stays until a flush.
    pub fn load(&mut self, body: &[u8], memory_limit: usize) -> Result<Digest> {
        let index = match self.index_of(body) {
            Some(index) => index,
            None => self.compile(body, memory_limit)?,
        };
        self.evictable.retain(|evictable| *evictable != index);
        Ok(self.scripts[index].digest)
    }

    /// Adds a new script that may be evicted later. Returns how many were evicted for it.
    pub fn admit(&mut self, body: &[u8], memory_limit: usize) -> Result<u64> {
        let index = self.compile(body, memory_limit)?;
        let sizes = self.evictable.iter().map(|index| self.scripts[*index].body.len());
        let (mut size, mut evicted_count) = (body.len() + sizes.sum::<usize>(), 0);
        while (self.evictable.len() >= EVICTABLE_COUNT_MAX || size > EVICTABLE_SIZE_MAX)
            && let Some(script) = self.evict_oldest()
        {
            size -= script.body.len();
            evicted_count += 1;
        }
        self.evictable.push(index);
        Ok(evicted_count)
    }

    #[inline]
    fn index_of(&self, body: &[u8]) -> Option<usize> {
        let has_body = |index: &usize| *self.scripts[*index].body == *body;
        self.by_body.find(self.hasher.hash_one(body), has_body).copied()
    }

    fn compile(&mut self, body: &[u8], memory_limit: usize) -> Result<usize> {
        const FAILURE: &[u8] = b"ERR Error compiling script (new function): ";
        let (flags, code) = flags::parse_script(body)?;
        let (footprint, function) =
            self.lua.enter(memory_limit, |stack| match stack.compile(code, b"@user_script") {
                Ok(()) => {
                    stack.step_collector();
                    Ok((Footprint::fit_script(stack, 1), stack.keep()))
                }
                Err(()) => Err(Error::joined(&[FAILURE, &error_text(stack.last())])),
            })?;
        let (digest, last_use) = (digest(body), Cell::default());
        let index = self.scripts.insert(Script {
            digest,
            flags,
            function,
            footprint,
            body: body.into(),
            last_use,
        });
        let hash = |index: &usize| self.hasher.hash_one(&*self.scripts[*index].body);
        self.by_body.insert_unique(hash(&index), index, hash);
        self.by_digest.insert(digest, index);
        self.bodies_size += body.len();
        Ok(index)
    }

    fn evict_oldest(&mut self) -> Option<Script> {
        let last_use = |position: &usize| self.scripts[self.evictable[*position]].last_use.get();
        let index = self.evictable.swap_remove((0..self.evictable.len()).min_by_key(last_use)?);
        let script = self.scripts.remove(index);
        let hash = self.hasher.hash_one(&*script.body);
        self.by_body.find_entry(hash, |other| *other == index).ok()?.remove();
        self.by_digest.remove(&script.digest);
        self.bodies_size -= script.body.len();
        self.lua.enter(usize::MAX, |stack| stack.release(script.function));
        Some(script)
    }
}
