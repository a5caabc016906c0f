//! The pieces in which BF.SCANDUMP and BF.LOADCHUNK move a filter: a header, and then the bits of
//! all filters as one run. The header is little-endian:
//!
//! ```text
//! items: u64, filters: u32, options: u32, expansion: u32, and for each filter
//! bytes: u64, bits: u64, items: u64, rate: f64, bits per item: f64, hashes: u32, capacity: u64, log2: u8
//! ```

use bytes::{Buf, BufMut};

use super::{Bloom, Filter, Shape, parts_agree};

const COMMON_SIZE: usize = 20;
const SHAPE_SIZE: usize = 53;
const CHUNK_SIZE_MAX: usize = 16 << 20;

/// A header that has been checked. Nothing is allocated for its bits yet.
pub struct Header {
    item_count: u64,
    options: u32,
    expansion: u32,
    shapes: Vec<Shape>,
}

impl Header {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let (mut common, rest) = bytes.split_at_checked(COMMON_SIZE)?;
        let (item_count, filter_count) = (common.get_u64_le(), common.get_u32_le());
        let (options, expansion) = (common.get_u32_le(), common.get_u32_le());
        let (records, []) = rest.as_chunks::<SHAPE_SIZE>() else { return None };
        let shapes: Vec<_> =
            records.iter().map(|record| parse_shape(record)).collect::<Option<_>>()?;
        (shapes.len() == filter_count as usize
            && parts_agree(item_count, options, expansion, shapes.iter()))
        .then_some(Self { item_count, options, expansion, shapes })
    }

    pub fn byte_count(&self) -> u64 {
        self.shapes.iter().map(Shape::byte_count).fold(0, u64::saturating_add)
    }

    /// A filter with no bit set. `None` if the allocator refuses.
    pub fn allocate(self) -> Option<Bloom> {
        let filters = self.shapes.into_iter().map(Filter::zeroed).collect::<Option<_>>()?;
        Bloom::from_parts(self.item_count, self.options, self.expansion, filters)
    }
}

fn parse_shape(mut record: &[u8]) -> Option<Shape> {
    let byte_count = record.get_u64_le();
    let shape = Shape {
        bit_count: record.get_u64_le(),
        item_count: record.get_u64_le(),
        error_rate: record.get_f64_le(),
        bits_per_item: record.get_f64_le(),
        hash_count: record.get_u32_le(),
        capacity: record.get_u64_le(),
        bit_count_log2: record.get_u8(),
    };
    (shape.is_valid() && byte_count.checked_mul(8) == Some(shape.bit_count)).then_some(shape)
}

pub enum ChunkError {
    OutsideFilters,
    TooLong,
}

impl Bloom {
    pub fn header(&self) -> Vec<u8> {
        let mut header = Vec::with_capacity(COMMON_SIZE + self.filters.len() * SHAPE_SIZE);
        header.put_u64_le(self.item_count());
        header.put_u32_le(self.filters.len() as u32);
        header.put_u32_le(self.options);
        header.put_u32_le(self.expansion);
        for Filter { shape, bits } in &self.filters {
            header.put_u64_le(bits.len() as u64);
            header.put_u64_le(shape.bit_count);
            header.put_u64_le(shape.item_count);
            header.put_f64_le(shape.error_rate);
            header.put_f64_le(shape.bits_per_item);
            header.put_u32_le(shape.hash_count);
            header.put_u64_le(shape.capacity);
            header.put_u8(shape.bit_count_log2);
        }
        header
    }

    /// The bits from byte `offset` on, as far as the end of their filter at most.
    pub fn chunk(&self, offset: usize) -> Option<&[u8]> {
        let (index, offset) = self.locate(offset)?;
        self.filters[index].bits[offset..].chunks(CHUNK_SIZE_MAX).next()
    }

    pub fn load_chunk(&mut self, offset: usize, chunk: &[u8]) -> Result<(), ChunkError> {
        let (index, offset) = self.locate(offset).ok_or(ChunkError::OutsideFilters)?;
        let place = self.filters[index].bits[offset..].get_mut(..chunk.len());
        place.ok_or(ChunkError::TooLong)?.copy_from_slice(chunk);
        Ok(())
    }

    fn locate(&self, mut offset: usize) -> Option<(usize, usize)> {
        for (index, filter) in self.filters.iter().enumerate() {
            match offset.checked_sub(filter.bits.len()) {
                Some(beyond) => offset = beyond,
                None => return Some((index, offset)),
            }
        }
        None
    }
}
