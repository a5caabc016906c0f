//! The values of the settings that limit memory.

use super::syntax::{OneOf, Syntax, parse_size};
use crate::text::parse_unsigned;

#[derive(Clone, Copy, PartialEq)]
pub enum Ranking {
    LastUse,
    LastChange,
    Frequency,
    Deadline,
    Random,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct EvictionPolicy {
    /// Without one, nothing is evicted.
    pub ranking: Option<Ranking>,
    /// Only keys that have a deadline may go.
    pub only_volatile: bool,
}

const fn volatile(ranking: Ranking) -> EvictionPolicy {
    EvictionPolicy { ranking: Some(ranking), only_volatile: true }
}

const fn any_key(ranking: Ranking) -> EvictionPolicy {
    EvictionPolicy { ranking: Some(ranking), only_volatile: false }
}

pub(super) const EVICTION_POLICIES: OneOf<EvictionPolicy> = OneOf(&[
    ("volatile-lru", volatile(Ranking::LastUse)),
    ("volatile-lfu", volatile(Ranking::Frequency)),
    ("volatile-random", volatile(Ranking::Random)),
    ("volatile-ttl", volatile(Ranking::Deadline)),
    ("volatile-lrm", volatile(Ranking::LastChange)),
    ("allkeys-lru", any_key(Ranking::LastUse)),
    ("allkeys-lfu", any_key(Ranking::Frequency)),
    ("allkeys-random", any_key(Ranking::Random)),
    ("allkeys-lrm", any_key(Ranking::LastChange)),
    ("noeviction", EvictionPolicy { ranking: None, only_volatile: false }),
]);

impl std::fmt::Display for EvictionPolicy {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&String::from_utf8_lossy(&EVICTION_POLICIES.show(self)))
    }
}

/// A number of bytes, or a percentage of `maxmemory`.
#[derive(Clone, Copy, Default)]
pub struct Share {
    amount: usize,
    is_percentage: bool,
}

impl Share {
    pub fn of(self, whole: usize) -> usize {
        if self.is_percentage { whole / 100 * self.amount } else { self.amount }
    }
}

pub(super) struct ShareSyntax;

impl Syntax<Share> for ShareSyntax {
    fn assign(&self, value: &mut Share, text: &[u8]) -> Result<(), String> {
        let percentage = text.strip_suffix(b"%").and_then(parse_unsigned);
        if percentage > Some(100) {
            return Err("percentage argument must be less or equal to 100".into());
        }
        let amount =
            percentage.or(parse_size(text)).ok_or("argument must be a memory or percent value")?;
        *value = Share { amount: amount as usize, is_percentage: percentage > Some(0) };
        Ok(())
    }

    fn show(&self, value: &Share) -> Vec<u8> {
        format!("{}{}", value.amount, if value.is_percentage { "%" } else { "" }).into()
    }
}
