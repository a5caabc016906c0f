//! The floor: a server that moves the bytes of requests and replies and does nothing else.
//!
//! It is this program, started again. It parses nothing: for every so many bytes that arrive, it
//! sends one canned reply. Large requests land in, and large replies leave from, more memory than
//! the caches hold, as stored values must.

use std::{
    env,
    io::{ErrorKind, Read, Write},
    net::{TcpListener, TcpStream},
    ops::Range,
    os::fd::AsRawFd,
};

use mio::{Events, Interest, Poll, Token, unix::SourceFd};

use crate::{
    contender::{Contender, SERVER_CORE, pin},
    support::Process,
};

const LARGE_SIZE: usize = 1024;
const STORE_SIZE: usize = 200 << 20;
const READ_SIZE: usize = 1 << 20;
const LISTENER: Token = Token(usize::MAX);

pub fn start(request_size: usize, reply_size: usize) -> Contender {
    let flags = format!("--floor {request_size} {reply_size}");
    let process = Process::start(env::current_exe().unwrap(), &flags);
    pin(process.child.id(), SERVER_CORE);
    Contender(process)
}

pub fn serve_if_started_as_one() {
    let number_after = |flag, distance| {
        env::args().skip_while(|word| word != flag).nth(distance)?.parse::<usize>().ok()
    };
    if let (Some(request_size), Some(reply_size)) =
        (number_after("--floor", 1), number_after("--floor", 2))
    {
        Floor::new(request_size, reply_size).serve(number_after("--port", 1).unwrap() as u16);
    }
}

/// Memory that is used round and round, or always from its start if its items are small.
struct Ring {
    bytes: Vec<u8>,
    item_size: usize,
    next: usize,
}

impl Ring {
    fn of(item: &[u8]) -> Self {
        let size = if item.len() < LARGE_SIZE { 2 * READ_SIZE } else { STORE_SIZE };
        Self { bytes: item.repeat(size / item.len()), item_size: item.len(), next: 0 }
    }

    fn room_for(&mut self, size: usize) -> Range<usize> {
        if self.item_size < LARGE_SIZE || self.next + size > self.bytes.len() {
            self.next = 0;
        }
        self.next..self.next + size
    }
}

struct Connection {
    socket: TcpStream,
    /// Of the request that has not fully arrived.
    received_size: usize,
    /// A load sends no more until it has the replies to a batch, which are all alike.
    unsent_size: usize,
    sent_size: usize,
}

struct Floor {
    requests: Ring,
    replies: Ring,
}

impl Floor {
    fn new(request_size: usize, reply_size: usize) -> Self {
        let value = "x".repeat(reply_size.saturating_sub(7));
        let reply = format!("${}\r\n{value}\r\n", value.len());
        Self { requests: Ring::of(&vec![1; request_size]), replies: Ring::of(reply.as_bytes()) }
    }

    fn serve(&mut self, port: u16) -> ! {
        let listener = TcpListener::bind(("127.0.0.1", port)).unwrap();
        let (mut poll, mut events) = (Poll::new().unwrap(), Events::with_capacity(1024));
        let watch = |poll: &Poll, socket: &dyn AsRawFd, token, interest| {
            poll.registry().register(&mut SourceFd(&socket.as_raw_fd()), token, interest).unwrap();
        };
        watch(&poll, &listener, LISTENER, Interest::READABLE);
        println!("Ready to accept connections");
        let mut connections = Vec::new();
        loop {
            // A signal only means another turn.
            let _ = poll.poll(&mut events, None);
            for token in events.iter().map(|event| event.token()) {
                if token != LISTENER {
                    self.exchange(&mut connections[token.0]);
                    continue;
                }
                // A load opens one connection at a time, with a PING.
                let mut socket = listener.accept().unwrap().0;
                socket.read_exact(&mut [0; b"*1\r\n$4\r\nPING\r\n".len()]).unwrap();
                socket.write_all(b"+PONG\r\n").unwrap();
                socket.set_nodelay(true).unwrap();
                socket.set_nonblocking(true).unwrap();
                watch(
                    &poll,
                    &socket,
                    Token(connections.len()),
                    Interest::READABLE | Interest::WRITABLE,
                );
                connections.push(Connection {
                    socket,
                    received_size: 0,
                    unsent_size: 0,
                    sent_size: 0,
                });
            }
        }
    }

    fn exchange(&mut self, connection: &mut Connection) {
        let Self { requests, replies } = self;
        loop {
            let room = requests.room_for(READ_SIZE);
            let size = connection.socket.read(&mut requests.bytes[room]).unwrap_or(0);
            requests.next += size;
            connection.received_size += size;
            if size < READ_SIZE {
                break;
            }
        }
        connection.unsent_size += connection.received_size / requests.item_size * replies.item_size;
        connection.received_size %= requests.item_size;
        while connection.unsent_size > 0 {
            let begun = connection.sent_size % replies.item_size;
            let room = replies.room_for(begun + connection.unsent_size);
            let size = match connection.socket.write(&replies.bytes[room.clone()][begun..]) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => return,
                written => written.unwrap(),
            };
            replies.next = room.end;
            connection.unsent_size -= size;
            connection.sent_size += size;
        }
    }
}
