//! The CRC-64 that ends files and payloads.

use crc_fast::{CrcAlgorithm::Crc64Redis, Digest};

/// A running checksum. It is quickest when given kilobytes at a time.
#[derive(Clone)]
pub struct Checksum(Digest);

impl Default for Checksum {
    fn default() -> Self {
        Self(Digest::new(Crc64Redis))
    }
}

impl Checksum {
    /// What a writer that computes none puts in its place.
    pub(super) const ABSENT: u64 = 0;

    pub fn of(bytes: &[u8]) -> u64 {
        crc_fast::checksum(Crc64Redis, bytes)
    }

    pub fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    pub fn value(&self) -> u64 {
        self.0.finalize()
    }

    /// What the value would be had `prefix` come first.
    pub(super) fn value_after(&self, prefix: &[u8]) -> u64 {
        crc_fast::checksum_combine(Crc64Redis, Self::of(prefix), self.value(), self.0.get_amount())
    }
}
