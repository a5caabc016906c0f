//! A connection's socket, whichever thread holds it, and the count of what goes through it.

use super::{io_threads::IoThreads, remote_socket::RemoteSocket};
use crate::{
    engine::{ClientKey, Closing, Engine},
    net::{Received, Sent, Socket},
    resp::Inbox,
};

pub enum Transport {
    Local(Socket),
    Remote(RemoteSocket),
}

impl Transport {
    #[inline]
    pub fn send(&mut self, engine: &mut Engine, key: ClientKey, threads: &mut IoThreads) {
        let client = &mut engine.clients[key];
        let is_active = match self {
            Self::Local(socket) => {
                socket.is_unrationed = client.partner.is_some();
                let sent = socket.deliver(&mut client.output);
                count_sent(engine, key, &sent);
                sent.size > 0
            }
            Self::Remote(socket) => socket.send(threads, client),
        };
        if is_active {
            engine.clients[key].active_ms = engine.clock.now_ms();
        }
    }

    pub fn has_sent_all(&self) -> bool {
        match self {
            Self::Local(socket) => socket.has_sent_all(),
            Self::Remote(socket) => socket.has_sent_all(),
        }
    }

    pub fn certified_name(&mut self) -> Option<Vec<u8>> {
        match self {
            Self::Local(socket) => socket.certified_name(),
            Self::Remote(socket) => socket.certified_name(),
        }
    }

    #[inline]
    pub fn measure_input(&self, engine: &mut Engine, key: ClientKey, inbox: &Inbox) {
        let (len, heap_size) = match self {
            Self::Local(_) => (0, 0),
            Self::Remote(socket) => socket.input_away(),
        };
        let traffic = &mut engine.clients[key].traffic;
        (traffic.input_len, traffic.input_heap_size) =
            (len + inbox.len(), heap_size + inbox.heap_size());
    }
}

#[inline]
pub fn count_received(engine: &mut Engine, key: ClientKey, received: Received, input_len: usize) {
    if received.size > 0 {
        let client = &mut engine.clients[key];
        client.active_ms = engine.clock.now_ms();
        client.traffic.received_size += received.size as u64;
        client.traffic.read_count += 1;
        client.traffic.input_len_max = client.traffic.input_len_max.max(input_len);
        engine.stats.received_size += received.size as u64;
        engine.stats.thread(client.io_thread).read_count += 1;
    }
}

#[inline]
pub fn count_sent(engine: &mut Engine, key: ClientKey, sent: &Sent) {
    let client = &mut engine.clients[key];
    client.traffic.sent_size += sent.size as u64;
    client.traffic.backlog_size = sent.backlog_size;
    client.traffic.backlog_chunk_count = sent.backlog_chunk_count;
    engine.stats.sent_size += sent.size as u64;
    engine.stats.thread(client.io_thread).write_count += u64::from(sent.size > 0);
    if sent.has_failed {
        engine.close_client(key, Closing::Now);
    }
}
