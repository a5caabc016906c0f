//! A thread that reads, parses and writes for some of the connections, and decides nothing.
//!
//! ```text
//! command thread                        I/O thread
//!     Order::Read(parcel)     ------>   waits for input, reads it into the parcel, parses it
//!     runs the requests       <------   News::Read(parcel)
//!     writes the log
//!     Order::Write(output)    ------>   sends it, and keeps what the socket will not take
//!     counts what is left     <------   News::Written
//! ```
//!
//! A connection has one parcel, and is read only while that is here. So the threads share no
//! connection's state, and a client that floods is held back by TCP, as it is without them.

use std::{
    collections::VecDeque,
    io,
    sync::Arc,
    thread::{self, JoinHandle},
    time::Duration,
};

use tokio::runtime::Handle;

use super::{Mailbox, Poller, Received, Sent, Socket, Stream, Token};
use crate::resp::{Inbox, Reply};

/// How many sockets are read before the command thread is told, and new orders are looked at.
const READS_PER_TURN: usize = 256;
const SCRATCH_SIZE: usize = 16 * 1024;

/// Names a connection. Its slot may be another's by the time that news arrives; its id never is.
#[derive(Clone, Copy)]
pub struct Label {
    pub slot: usize,
    pub id: u64,
}

/// Goes out as leave to read, and comes back with the input.
#[derive(Default)]
pub struct Parcel {
    /// It goes out empty, or with the start of a request.
    pub inbox: Inbox,
    pub size_max: usize,
    pub may_parse: bool,
    pub received: Received,
    /// Of a TLS client, with its first input.
    pub certified_name: Option<Vec<u8>>,
}

/// Those that give only a number give the connection's slot.
pub enum Order {
    /// The stream must be registered with this thread's [`IoThread::runtime`].
    Open(Label, Box<dyn Stream>),
    Read(usize, Box<Parcel>),
    Write {
        slot: usize,
        output: Reply,
        is_unrationed: bool,
    },
    Close(usize),
    /// Wake the command thread, which waits for the news of the orders so far.
    Ring,
    Stop,
}

pub enum News {
    Read(Label, Box<Parcel>),
    /// With the emptied buffer of an [`Order::Write`], or without if only the backlog has moved.
    Written(Label, Sent, Option<Vec<u8>>),
    Panicked,
}

/// The command thread's end. Dropping it has the last orders carried out, and joins the thread.
pub struct IoThread {
    orders: Vec<Order>,
    mailbox: Arc<Mailbox<Order>>,
    runtime: Handle,
    thread: Option<JoinHandle<()>>,
}

impl IoThread {
    pub fn start(number: usize, news: Arc<Mailbox<News>>) -> io::Result<Self> {
        let poller = Poller::new()?;
        let (mailbox, runtime) = (Mailbox::new(poller.waker(Token::Notice)), poller.runtime());
        let worker = Worker {
            lines: Vec::new(),
            to_read: VecDeque::new(),
            scratch: Vec::with_capacity(SCRATCH_SIZE),
            outbox: Outbox { news: Vec::new(), is_urgent: false, mailbox: news },
            mailbox: mailbox.clone(),
            poller,
        };
        let thread = thread::Builder::new().name(format!("io-{number}")).spawn(|| worker.run())?;
        Ok(Self { orders: Vec::new(), mailbox, runtime, thread: Some(thread) })
    }

    pub fn runtime(&self) -> &Handle {
        &self.runtime
    }

    /// It waits here for [`Self::dispatch`].
    #[inline]
    pub fn order(&mut self, order: Order) {
        self.orders.push(order);
    }

    pub fn dispatch(&mut self) {
        if !self.orders.is_empty() {
            self.mailbox.post(&mut self.orders);
            self.mailbox.ring();
        }
    }
}

impl Drop for IoThread {
    fn drop(&mut self) {
        self.order(Order::Stop);
        self.dispatch();
        // A panic has been reported as news.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Worker {
    /// Indexed by slot.
    lines: Vec<Option<Box<Line>>>,
    to_read: VecDeque<usize>,
    scratch: Vec<u8>,
    outbox: Outbox,
    mailbox: Arc<Mailbox<Order>>,
    poller: Poller,
}

/// This thread's part of a connection.
struct Line {
    label: Label,
    socket: Socket,
    parcel: Option<Box<Parcel>>,
    is_queued: bool,
    has_spoken: bool,
}

struct Outbox {
    news: Vec<News>,
    /// Other news waits until the command thread next wakes.
    is_urgent: bool,
    mailbox: Arc<Mailbox<News>>,
}

impl Worker {
    fn run(mut self) {
        let (mut tokens, mut orders) = (Vec::new(), Vec::new());
        loop {
            self.poller.wait((!self.to_read.is_empty()).then_some(Duration::ZERO), &mut tokens);
            for token in tokens.drain(..) {
                match token {
                    Token::Connection(slot) => self.attend(slot),
                    Token::Notice | Token::Listener => self.mailbox.collect(&mut orders),
                }
            }
            for order in orders.drain(..) {
                match order {
                    Order::Open(label, stream) => self.open(label, stream),
                    Order::Read(slot, parcel) => self.expect_input(slot, parcel),
                    Order::Write { slot, output, is_unrationed } => {
                        self.write(slot, output, is_unrationed);
                    }
                    Order::Close(slot) => self.lines[slot] = None,
                    Order::Ring => self.outbox.is_urgent = true,
                    Order::Stop => return,
                }
            }
            for _ in 0..READS_PER_TURN {
                let Some(slot) = self.to_read.pop_front() else { break };
                self.read(slot);
            }
            self.outbox.post();
        }
    }

    fn open(&mut self, label: Label, stream: Box<dyn Stream>) {
        let socket = Socket::new(stream, self.poller.waker(Token::Connection(label.slot)));
        let line = Line { label, socket, parcel: None, is_queued: false, has_spoken: false };
        self.lines.resize_with(self.lines.len().max(label.slot + 1), || None);
        self.lines[label.slot] = Some(Box::new(line));
    }

    /// The socket has input, or room for its backlog.
    fn attend(&mut self, slot: usize) {
        let Some(line) = &mut self.lines[slot] else { return };
        line.queue_for_reading(&mut self.to_read);
        if !line.socket.has_sent_all() {
            let sent = line.socket.deliver(&mut Reply::default());
            if sent.size > 0 || sent.is_complete || sent.has_failed {
                self.outbox.add(News::Written(line.label, sent, None), true);
            }
        }
    }

    fn expect_input(&mut self, slot: usize, mut parcel: Box<Parcel>) {
        let Some(line) = &mut self.lines[slot] else { return };
        if parcel.inbox.is_empty() {
            parcel.inbox.release_storage();
        }
        line.parcel = Some(parcel);
        line.queue_for_reading(&mut self.to_read);
    }

    fn read(&mut self, slot: usize) {
        let Some(line) = &mut self.lines[slot] else { return };
        line.is_queued = false;
        let Some(parcel) = &mut line.parcel else { return };
        let buffer = parcel.inbox.buffer();
        if buffer.is_empty() {
            // Thousands of parcels may wait for one slow command, so each takes only what it needs.
            parcel.received = line.socket.receive(&mut self.scratch, parcel.size_max);
            buffer.append(&mut self.scratch);
        } else {
            parcel.received = line.socket.receive(buffer, parcel.size_max);
        }
        let has_news = |parcel: &mut Box<Parcel>| parcel.received != Received::default();
        let Some(mut parcel) = line.parcel.take_if(has_news) else { return };
        if !std::mem::replace(&mut line.has_spoken, true) {
            parcel.certified_name = line.socket.certified_name();
        }
        if parcel.may_parse {
            parcel.inbox.parse_early();
        }
        self.outbox.add(News::Read(line.label, parcel), true);
    }

    fn write(&mut self, slot: usize, mut output: Reply, is_unrationed: bool) {
        let Some(line) = &mut self.lines[slot] else { return };
        line.socket.is_unrationed = is_unrationed;
        let sent = line.socket.deliver(&mut output);
        // That all went well is no reason to wake anybody.
        let is_urgent = !sent.is_complete || sent.has_failed;
        let storage = output.swap_storage(Vec::new());
        self.outbox.add(News::Written(line.label, sent, Some(storage)), is_urgent);
    }
}

impl Line {
    fn queue_for_reading(&mut self, to_read: &mut VecDeque<usize>) {
        if self.parcel.is_some() && !std::mem::replace(&mut self.is_queued, true) {
            to_read.push_back(self.label.slot);
        }
    }
}

impl Outbox {
    fn add(&mut self, news: News, is_urgent: bool) {
        self.news.push(news);
        self.is_urgent |= is_urgent;
    }

    fn post(&mut self) {
        if !self.news.is_empty() {
            self.mailbox.post(&mut self.news);
        }
        if std::mem::take(&mut self.is_urgent) {
            self.mailbox.ring();
        }
    }
}

impl Drop for Outbox {
    fn drop(&mut self) {
        if thread::panicking() {
            self.add(News::Panicked, true);
            self.post();
        }
    }
}
