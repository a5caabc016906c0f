//! Hands batches of messages from some threads to one other.
//!
//! A batch changes hands under one lock. Posting wakes nobody. Ringing queues
//! a token in the receiver's [`Poller`](super::Poller), which takes a system call only if
//! the receiver is asleep.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    task::Waker,
};

pub struct Mailbox<T> {
    messages: Mutex<Vec<T>>,
    bell: Waker,
}

impl<T> Mailbox<T> {
    pub fn new(bell: Waker) -> Arc<Self> {
        Arc::new(Self { messages: Mutex::default(), bell })
    }

    /// Leaves `batch` empty. It is copied, so that the sender goes on filling memory that is in its
    /// own core's cache.
    pub fn post(&self, batch: &mut Vec<T>) {
        self.lock().append(batch);
    }

    pub fn ring(&self) {
        self.bell.wake_by_ref();
    }

    /// Moves all that was posted, in order, to the empty `batch`.
    pub fn collect(&self, batch: &mut Vec<T>) {
        debug_assert!(batch.is_empty());
        std::mem::swap(&mut *self.lock(), batch);
    }

    fn lock(&self) -> MutexGuard<'_, Vec<T>> {
        self.messages.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
