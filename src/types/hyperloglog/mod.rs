//! A HyperLogLog: a string in Redis's format, byte for byte.
//!
//! ```text
//! | H Y L L | form | 3 unused | cached count: u64, stale if its top bit is set | registers |
//! ```
//!
//! An element's hash chooses one of 16,384 registers, which keeps the longest run of zeros seen in
//! the rest of the hash. The registers are [`sparse`] while that is small, and then [`dense`], at
//! 12 KB. The standard error of a count is 0.81%.

mod dense;
mod registers;
mod self_test;
mod sparse;

pub use registers::Registers;
pub use self_test::self_test;
pub use sparse::Run;

use super::{allocated, murmur, prefetch};

const INDEX_BITS: u32 = 14;
const REGISTER_COUNT: usize = 1 << INDEX_BITS;
/// The bits of a hash in which zeros are counted.
const RANK_BITS: usize = 64 - INDEX_BITS as usize;

const MAGIC: &[u8] = b"HYLL";
const FORM: usize = 4;
const DENSE: u8 = 0;
const SPARSE: u8 = 1;
const CACHE: usize = 8;
const STALE: u8 = 0x80;
const HEADER_SIZE: usize = 16;
const DENSE_SIZE: usize = HEADER_SIZE + dense::SIZE;

/// The sparse runs do not cover the registers exactly.
#[derive(Debug, PartialEq)]
pub struct Corrupt;

/// A string with a valid header: `&[u8]` to read it, or `&mut Vec<u8>` to change it.
pub struct HyperLogLog<Bytes>(Bytes);

pub fn empty() -> Vec<u8> {
    let mut bytes = [MAGIC, &[SPARSE], &[0; HEADER_SIZE - FORM - 1]].concat();
    bytes.extend(Run { value: 0, len: REGISTER_COUNT }.encode());
    bytes
}

/// Starts loading what adding `element` will read, if `bytes` are as long as a dense HyperLogLog.
#[inline]
pub fn prefetch_register(bytes: &[u8], element: &[u8]) -> bool {
    let is_dense = bytes.len() == DENSE_SIZE;
    if is_dense {
        prefetch(bytes);
        prefetch(&bytes[HEADER_SIZE + dense::offset(observe(element).0)]);
    }
    is_dense
}

/// An element's register, and the value that it offers.
#[inline]
fn observe(element: &[u8]) -> (usize, u8) {
    let hash = murmur::hash_64(element, 0xadc8_3b19);
    (
        hash as usize % REGISTER_COUNT,
        (hash >> INDEX_BITS | 1 << RANK_BITS).trailing_zeros() as u8 + 1,
    )
}

impl<Bytes: AsRef<[u8]>> HyperLogLog<Bytes> {
    #[inline]
    pub fn new(string: Bytes) -> Option<Self> {
        let bytes = string.as_ref();
        let is_valid = bytes.len() >= HEADER_SIZE
            && bytes.starts_with(MAGIC)
            && (bytes[FORM] == SPARSE || (bytes[FORM] == DENSE && bytes.len() == DENSE_SIZE));
        is_valid.then_some(Self(string))
    }

    #[inline]
    pub fn is_dense(&self) -> bool {
        self.0.as_ref()[FORM] == DENSE
    }

    pub fn cached_count(&self) -> Option<u64> {
        let cache = *self.0.as_ref()[CACHE..].first_chunk()?;
        (cache[7] & STALE == 0).then_some(u64::from_le_bytes(cache))
    }

    /// The runs of the sparse form, each with its size in bytes. As in Redis, a last one that is cut
    /// short reads as if a zero followed.
    pub fn runs(&self) -> impl Iterator<Item = (Run, usize)> {
        let mut runs: Vec<_> = sparse::runs(self.body()).collect();
        if let [first] = self.body()[runs.iter().map(|(_, size)| size).sum()..] {
            runs.extend(sparse::runs(&[first, 0]));
        }
        runs.into_iter()
    }

    fn body(&self) -> &[u8] {
        &self.0.as_ref()[HEADER_SIZE..]
    }
}

impl HyperLogLog<&mut Vec<u8>> {
    /// Returns whether a register changed. The sparse form is kept up to `sparse_size_max` bytes.
    #[inline]
    pub fn add(&mut self, element: &[u8], sparse_size_max: usize) -> Result<bool, Corrupt> {
        let (index, value) = observe(element);
        let has_changed = self.raise(index, value, sparse_size_max)?;
        if has_changed {
            self.forget_count();
        }
        Ok(has_changed)
    }

    /// Takes on `registers`, into which it must have been merged itself.
    pub fn assign(&mut self, registers: &Registers, sparse_size_max: usize) -> Result<(), Corrupt> {
        self.forget_count();
        if registers.has_dense_source() {
            self.write_dense(registers);
            return Ok(());
        }
        let mut used = registers.values().enumerate().filter(|(_, value)| *value > 0);
        used.try_for_each(|(index, value)| self.raise(index, value, sparse_size_max).map(drop))
    }

    pub fn make_dense(&mut self) -> Result<(), Corrupt> {
        let mut registers = Registers::new(true);
        registers.merge(self)?;
        self.write_dense(&registers);
        Ok(())
    }

    pub fn cache_count(&mut self, count: u64) {
        self.0[CACHE..HEADER_SIZE].copy_from_slice(&count.to_le_bytes());
    }

    #[inline]
    pub fn forget_count(&mut self) {
        self.0[HEADER_SIZE - 1] |= STALE;
    }

    #[inline]
    fn raise(&mut self, index: usize, value: u8, sparse_size_max: usize) -> Result<bool, Corrupt> {
        if !self.is_dense() {
            match sparse::raise(self.0, index, value, sparse_size_max)? {
                Some(has_changed) => return Ok(has_changed),
                None => self.make_dense()?,
            }
        }
        Ok(dense::raise(&mut self.0[HEADER_SIZE..], index, value))
    }

    fn write_dense(&mut self, registers: &Registers) {
        self.0.reserve_exact(DENSE_SIZE.saturating_sub(self.0.len()));
        self.0.resize(DENSE_SIZE, 0);
        self.0.shrink_to(allocated(DENSE_SIZE));
        self.0[FORM] = DENSE;
        registers.pack(&mut self.0[HEADER_SIZE..]);
    }
}
