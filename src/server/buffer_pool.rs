//! Buffers that connections borrow while they have input or output, so idle ones hold none.

const BUFFER_SIZE: usize = 16 * 1024;
const KEPT_SIZE_MAX: usize = 256 * 1024;
const KEPT_COUNT_MAX: usize = 128;

#[derive(Default)]
pub struct BufferPool {
    /// The last one in is the first out, and likely still in the cache.
    spare: Vec<Vec<u8>>,
}

impl BufferPool {
    pub fn take(&mut self) -> Vec<u8> {
        let mut buffer = self.take_if_spare();
        buffer.reserve(BUFFER_SIZE);
        buffer
    }

    /// Output is held until the turn ends, by any number of clients; it grows as needed instead.
    pub fn take_if_spare(&mut self) -> Vec<u8> {
        self.spare.pop().unwrap_or_default()
    }

    pub fn give(&mut self, mut buffer: Vec<u8>) {
        if (1..=KEPT_SIZE_MAX).contains(&buffer.capacity()) && self.spare.len() < KEPT_COUNT_MAX {
            buffer.clear();
            self.spare.push(buffer);
        }
    }
}
