//! Frees large values on another thread, so that deleting one holds up no client.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
    mpsc,
};

use super::{Entry, Value};

/// Below this, freeing takes a few tens of microseconds at most.
const BACKGROUND_SIZE_MIN: usize = 128 * 1024;
/// A string is one block, which is quick to free, and still in the cache for the next one.
const BACKGROUND_STRING_LEN_MIN: usize = 16 << 20;

struct Garbage {
    value: Box<dyn Send>,
    key_count: usize,
}

#[derive(Default)]
pub struct Reclaimer {
    /// The thread starts at the first need and ends with this sender.
    queue: Option<mpsc::Sender<Garbage>>,
    sent_count: usize,
    freed_count: Arc<AtomicUsize>,
}

impl Reclaimer {
    #[inline]
    pub(super) fn dispose_entry(&mut self, entry: Entry) {
        match entry.value() {
            Some(Value::Text(text)) if text.len() < BACKGROUND_STRING_LEN_MIN => {}
            Some(value) => self.dispose(value.heap_size(), 1, entry),
            None => {}
        }
    }

    pub(super) fn dispose(
        &mut self,
        heap_size: usize,
        key_count: usize,
        value: impl Send + 'static,
    ) {
        if heap_size < BACKGROUND_SIZE_MIN {
            return;
        }
        let queue = self.queue.get_or_insert_with(|| {
            let (sender, receiver) = mpsc::channel();
            let freed_count = Arc::clone(&self.freed_count);
            let free = move |Garbage { value, key_count }| {
                drop(value);
                freed_count.fetch_add(key_count, Relaxed);
            };
            // Without a thread the sends fail, which frees the values here.
            let _ = std::thread::Builder::new()
                .name("reclaim".into())
                .spawn(|| receiver.into_iter().for_each(free));
            sender
        });
        if queue.send(Garbage { value: Box::new(value), key_count }).is_ok() {
            self.sent_count += key_count;
        }
    }

    /// Has the allocator return its free pages to the system, which takes too long to do here.
    pub(super) fn release_free_memory(&mut self) {
        struct Release;

        impl Drop for Release {
            fn drop(&mut self) {
                mimalloc::collect(true);
            }
        }

        self.dispose(usize::MAX, 0, Release);
    }

    pub fn freed_count(&self) -> usize {
        self.freed_count.load(Relaxed)
    }

    pub fn pending_count(&self) -> usize {
        self.sent_count - self.freed_count()
    }
}
