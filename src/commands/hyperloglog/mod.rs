//! Commands on HyperLogLogs.

mod count;
mod debug;

use super::prelude::*;
use crate::types::hyperloglog::{Corrupt, HyperLogLog};

pub const FAMILIES: &[&Family] = &[&count::FAMILY, &debug::FAMILY];

impl From<Corrupt> for Error {
    fn from(_: Corrupt) -> Self {
        Self::new("INVALIDOBJ Corrupted HLL object detected")
    }
}

#[inline]
fn checked<Bytes: AsRef<[u8]>>(string: Bytes) -> Result<HyperLogLog<Bytes>> {
    HyperLogLog::new(string)
        .ok_or(Error::new("WRONGTYPE Key is not a valid HyperLogLog string value."))
}
