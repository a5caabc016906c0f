//! Hash slots, and the rules that Redis Cluster puts on a request's keys.
//!
//! With `cluster-enabled single` this server owns every slot, so nothing is ever redirected. The
//! rules hold all the same, so that what runs here also runs on a cluster of many nodes.

use crc_fast::{CrcAlgorithm, checksum};

use super::{ClientKey, Context, Engine, Peer, command::Command};
use crate::resp::{Error, Result};

pub(super) const CROSS_SLOT: Error =
    Error::new("CROSSSLOT Keys in request don't hash to the same slot");

#[derive(Clone, Copy, PartialEq)]
pub struct Slot(pub u16);

impl Slot {
    pub const COUNT: usize = 16_384;

    pub fn of(key: &[u8]) -> Self {
        let hashed = hash_tag(key).unwrap_or(key);
        Self((checksum(CrcAlgorithm::Crc16Xmodem, hashed) % Self::COUNT as u64) as u16)
    }

    /// The slot of every key that a pattern can stand for, if that is sure to be one slot.
    pub fn of_pattern(pattern: &[u8]) -> Option<Self> {
        match pattern.iter().position(|byte| b"*?[\\".contains(byte)) {
            Some(wildcard) => hash_tag(&pattern[..wildcard]).map(|_| Self::of(pattern)),
            None => Some(Self::of(pattern)),
        }
    }

    /// The slot that all of a request's keys share, or `None` if it has no keys.
    pub fn of_request(command: &Command, words: &[&[u8]]) -> Result<Option<Self>> {
        let mut shared = None;
        // Any node lets a client leave channels. A malformed request is its handler's to refuse.
        let keys = command.find_keys(words).filter(|_| command.name != "sunsubscribe");
        for key in keys.iter().flatten() {
            Self::of(words[key.position]).join(&mut shared)?;
        }
        Ok(shared)
    }

    /// Fails if `shared` is another slot already.
    pub fn join(self, shared: &mut Option<Self>) -> Result {
        if *shared.get_or_insert(self) == self { Ok(()) } else { Err(CROSS_SLOT) }
    }
}

/// What stands between the first `{` and the next `}`, unless that is nothing.
fn hash_tag(key: &[u8]) -> Option<&[u8]> {
    let rest = &key[memchr::memchr(b'{', key)? + 1..];
    Some(&rest[..memchr::memchr(b'}', rest)?]).filter(|tag| !tag.is_empty())
}

impl Engine {
    /// Finds the one slot of a request, or of the transaction that it executes.
    #[inline(never)]
    pub(super) fn route(&mut self, key: ClientKey, command: &Command, words: &[&[u8]]) -> Result {
        if !self.binds_to_slots(key) {
            return Ok(());
        }
        let client = &mut self.clients[key];
        client.slot = Slot::of_request(command, words)?;
        if let Some(transaction) = client.transaction.as_ref().filter(|_| command.name == "exec") {
            for (queued, request) in &transaction.requests {
                if let Some(slot) = Slot::of_request(queued, &request.words())? {
                    slot.join(&mut client.slot)?;
                }
            }
        }
        Ok(())
    }

    /// The log may hold what a script did across slots, or what ran before the mode was on.
    #[inline]
    pub fn binds_to_slots(&self, key: ClientKey) -> bool {
        self.config.cluster_enabled && !matches!(self.clients[key].peer, Peer::Internal)
    }
}

impl Context<'_> {
    /// For the commands that need a second database, which a cluster does not have.
    pub fn refuse_in_cluster(&self, name: &str) -> Result {
        match self.config().cluster_enabled {
            true => Err(format!("ERR {name} is not allowed in cluster mode").into()),
            false => Ok(()),
        }
    }
}
