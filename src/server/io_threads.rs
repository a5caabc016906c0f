//! The threads that `io-threads` asks for, and how the connections are shared among them.

use std::{io, sync::Arc};

use tokio::runtime::Handle;

use crate::net::{IoThread, Label, Mailbox, News, Order, Poller, Stream, Token};

/// There are none if the command thread serves the sockets itself.
pub struct IoThreads {
    /// Each with the number of connections that it holds.
    threads: Vec<(IoThread, usize)>,
    /// They all post here.
    pub mailbox: Arc<Mailbox<News>>,
}

impl IoThreads {
    pub fn start(count: usize, poller: &Poller) -> io::Result<Self> {
        let mailbox = Mailbox::new(poller.waker(Token::Notice));
        let start = |number| Ok((IoThread::start(number, mailbox.clone())?, 0));
        Ok(Self { threads: (1..=count).map(start).collect::<io::Result<_>>()?, mailbox })
    }

    pub fn is_empty(&self) -> bool {
        self.threads.is_empty()
    }

    /// The index of the thread that gets the next connection.
    pub fn least_loaded(&self) -> Option<usize> {
        (0..self.threads.len()).min_by_key(|index| self.threads[*index].1)
    }

    pub fn runtime(&self, index: usize) -> Handle {
        self.threads[index].0.runtime().clone()
    }

    pub fn open(&mut self, index: usize, label: Label, stream: Box<dyn Stream>) {
        self.threads[index].1 += 1;
        self.order(index, Order::Open(label, stream));
    }

    pub fn close(&mut self, index: usize, label: Label) {
        self.threads[index].1 -= 1;
        self.order(index, Order::Close(label.slot));
    }

    #[inline]
    pub fn order(&mut self, index: usize, order: Order) {
        self.threads[index].0.order(order);
    }

    /// Each thread gets its orders in one batch.
    pub fn dispatch(&mut self) {
        self.threads.iter_mut().for_each(|(thread, _)| thread.dispatch());
    }
}
