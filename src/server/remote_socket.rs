//! The command thread's stand-in for a socket that an I/O thread holds.
//!
//! At most one read and one write are under way for it. So the threads' mailboxes are bounded by
//! the number of connections, and output that comes faster than it is sent goes in fewer writes.

use super::io_threads::IoThreads;
use crate::{
    engine::Client,
    net::{Label, Order, Parcel, Received, Sent, Stream},
    resp::{Inbox, Reply},
};

/// A larger buffer is not left in the mailbox of a command thread that sleeps.
const UNAWAITED_SIZE_MAX: usize = 64 * 1024;

pub struct RemoteSocket {
    pub label: Label,
    /// The index of its thread.
    thread: usize,
    reading: Reading,
    /// The size of the write that is under way, or zero.
    writing_size: usize,
    /// As of the latest news.
    is_backed_up: bool,
}

/// Where the connection's parcel is.
enum Reading {
    Unpacked(Box<Parcel>),
    /// It took the start of a request along, if these are not zero.
    Away {
        input_len: usize,
        input_heap_size: usize,
    },
    Arrived(Box<Parcel>),
}

impl Reading {
    fn take(&mut self) -> Self {
        std::mem::replace(self, Self::Away { input_len: 0, input_heap_size: 0 })
    }
}

impl RemoteSocket {
    pub fn open(
        threads: &mut IoThreads,
        thread: usize,
        label: Label,
        stream: Box<dyn Stream>,
    ) -> Self {
        threads.open(thread, label, stream);
        let reading = Reading::Unpacked(Box::default());
        Self { label, thread, reading, writing_size: 0, is_backed_up: false }
    }

    pub fn close(&self, threads: &mut IoThreads) {
        threads.close(self.thread, self.label);
    }

    /// Lets the thread read once, unless it may already. `inbox` goes along, but not that of a
    /// blocked client, whose requests must be at hand when it is resumed.
    pub fn ask_for_input(
        &mut self,
        threads: &mut IoThreads,
        inbox: &mut Inbox,
        size_max: usize,
        is_runnable: bool,
    ) {
        self.reading = match self.reading.take() {
            Reading::Unpacked(mut parcel) => {
                let goes_along = is_runnable || inbox.is_empty();
                if goes_along {
                    std::mem::swap(inbox, &mut parcel.inbox);
                }
                // The limits for a client that has not logged in change with each of its requests.
                (parcel.size_max, parcel.may_parse) =
                    (size_max, goes_along && size_max == usize::MAX);
                let input_len = parcel.inbox.len();
                let input_heap_size = if input_len > 0 { parcel.inbox.heap_size() } else { 0 };
                threads.order(self.thread, Order::Read(self.label.slot, parcel));
                Reading::Away { input_len, input_heap_size }
            }
            other => other,
        };
    }

    /// The length of the input that is with the thread, and the memory that holds it.
    pub fn input_away(&self) -> (usize, usize) {
        match self.reading {
            Reading::Away { input_len, input_heap_size } => (input_len, input_heap_size),
            _ => (0, 0),
        }
    }

    pub fn note_arrival(&mut self, parcel: Box<Parcel>) {
        self.reading = Reading::Arrived(parcel);
    }

    /// Adds what has arrived to `inbox`.
    pub fn receive(&mut self, inbox: &mut Inbox) -> Received {
        match self.reading.take() {
            Reading::Arrived(mut parcel) => {
                if inbox.is_empty() {
                    std::mem::swap(inbox, &mut parcel.inbox);
                } else {
                    inbox.buffer().extend(std::mem::take(parcel.inbox.buffer()));
                }
                let received = parcel.received;
                self.reading = Reading::Unpacked(parcel);
                received
            }
            other => {
                self.reading = other;
                Received::default()
            }
        }
    }

    pub fn certified_name(&mut self) -> Option<Vec<u8>> {
        let Reading::Unpacked(parcel) = &mut self.reading else { return None };
        parcel.certified_name.take()
    }

    /// The output stays with the client while an earlier write is under way. Returns whether any
    /// has set out for a socket that will take it.
    pub fn send(&mut self, threads: &mut IoThreads, client: &mut Client) -> bool {
        let sets_out = self.writing_size == 0 && !client.output.is_empty();
        let is_large = client.output.capacity().max(client.output.len()) > UNAWAITED_SIZE_MAX;
        if sets_out {
            self.hand_over(threads, client);
        }
        // A replica's snapshot goes on as its backlog shrinks.
        let is_awaited = is_large
            || !client.output.is_empty()
            || client.closing.is_some()
            || client.partner.is_some();
        if is_awaited && self.writing_size > 0 {
            threads.order(self.thread, Order::Ring);
        }
        sets_out && !self.is_backed_up
    }

    /// The output counts as backlog until there is news of it.
    pub fn hand_over(&mut self, threads: &mut IoThreads, client: &mut Client) {
        let empty = Reply::new(client.output.protocol);
        let output = std::mem::replace(&mut client.output, empty);
        self.writing_size += output.len();
        client.traffic.backlog_size += output.len();
        let (slot, is_unrationed) = (self.label.slot, client.partner.is_some());
        threads.order(self.thread, Order::Write { slot, output, is_unrationed });
    }

    /// Adds to the backlog in `sent` what the thread had not yet been given.
    pub fn note_written(&mut self, sent: &mut Sent, ends_write: bool) {
        if ends_write {
            self.writing_size = 0;
        }
        self.is_backed_up = !sent.is_complete;
        sent.backlog_size += self.writing_size;
    }

    pub fn is_backed_up(&self) -> bool {
        self.is_backed_up
    }

    pub fn has_sent_all(&self) -> bool {
        self.writing_size == 0 && !self.is_backed_up
    }
}
