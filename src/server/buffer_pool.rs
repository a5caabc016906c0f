//! Buffers that connections borrow while they have input or output, so idle ones hold none.

const BUFFER_SIZE: usize = 16 * 1024;
const OUTPUT_SIZE: usize = 256;
const KEPT_SIZE_MAX: usize = 256 * 1024;
/// Of all buffers together.
const POOL_SIZE_MAX: usize = 4 << 20;

#[derive(Default)]
pub struct BufferPool {
    /// The last one in is the first out, and likely still in the cache.
    spare: Vec<Vec<u8>>,
    size: usize,
}

impl BufferPool {
    pub fn take(&mut self) -> Vec<u8> {
        let mut buffer = self.pop().unwrap_or_default();
        buffer.reserve(BUFFER_SIZE);
        buffer
    }

    /// Output is held until the turn ends, by any number of clients, so a new one starts small.
    pub fn take_for_output(&mut self) -> Vec<u8> {
        self.pop().unwrap_or_else(|| Vec::with_capacity(OUTPUT_SIZE))
    }

    pub fn give(&mut self, mut buffer: Vec<u8>) {
        if (1..=KEPT_SIZE_MAX).contains(&buffer.capacity()) && self.size < POOL_SIZE_MAX {
            self.size += buffer.capacity();
            buffer.clear();
            self.spare.push(buffer);
        }
    }

    fn pop(&mut self) -> Option<Vec<u8>> {
        self.spare.pop().inspect(|buffer| self.size -= buffer.capacity())
    }
}
