//! The clients' connections: bytes from each socket to its inbox, and from its output to the socket.
//!
//! All decisions are made here, on the command thread: who may be read, who is over a limit, who is
//! closed. I/O threads change only where the system calls happen.

use std::{collections::VecDeque, io};

use tokio::runtime::Handle;

use super::{
    buffer_pool::BufferPool,
    io_threads::IoThreads,
    remote_socket::RemoteSocket,
    transport::{Transport, count_received, count_sent},
};
use crate::{
    engine::{ClientKey, Closing, Engine, Peer, Progress, acl::STRANGER_BUFFER_SIZE},
    net::{Accepted, Label, News, Parcel, Poller, Sent, Socket, Token},
    resp::{Error, Inbox},
    types::{prefetch, prefetch_for_writing},
};

const TOO_MANY_CLIENTS: Error = Error::new("ERR max number of clients reached");
const PROTECTED: Error = Error::new(
    "DENIED Redis is running in protected mode because protected mode is enabled and no password is set for the default \
     user. Only clients on the server's own machine are accepted. To let others in, set a password with 'requirepass', \
     or, if nobody untrusted can reach the port, set 'protected-mode no'.",
);

struct Connection {
    transport: Transport,
    /// Absent while the engine runs its requests.
    inbox: Option<Inbox>,
    is_queued: bool,
    /// It has requests left from its last turn, so no more are read for now.
    has_yielded: bool,
    /// It has not logged in, and its inbox is too full to read more.
    is_throttled: bool,
    has_ended: bool,
}

pub struct Connections {
    /// Indexed by client key.
    slots: Vec<Option<Box<Connection>>>,
    to_read: VecDeque<ClientKey>,
    to_run: VecDeque<ClientKey>,
    to_send: Vec<ClientKey>,
    buffers: BufferPool,
    threads: IoThreads,
    news: Vec<News>,
}

impl Connections {
    pub fn new(thread_count: usize, poller: &Poller) -> io::Result<Self> {
        Ok(Self {
            slots: Vec::new(),
            to_read: VecDeque::new(),
            to_run: VecDeque::new(),
            to_send: Vec::new(),
            buffers: BufferPool::default(),
            threads: IoThreads::start(thread_count, poller)?,
            news: Vec::new(),
        })
    }

    /// Where the next connection must be registered as it is accepted.
    pub fn next_runtime(&self, poller: &Poller) -> Handle {
        self.threads.least_loaded().map_or(poller.runtime(), |index| self.threads.runtime(index))
    }

    pub fn add(&mut self, engine: &mut Engine, poller: &Poller, accepted: Accepted) {
        let peer =
            accepted.addresses.map_or(Peer::Unix, |(remote, local)| Peer::Tcp { remote, local });
        let refusal = if engine.clients.len() >= engine.config.maxclients {
            Some(TOO_MANY_CLIENTS)
        } else {
            (engine.config.protected_mode && engine.is_open_to_all() && !peer.is_local())
                .then_some(PROTECTED)
        };
        let key = engine.clients.add(peer, engine.clock.now_ms());
        engine.clients[key].descriptor = accepted.descriptor;
        engine.log_out(key);
        let transport = if let Some(thread) = self.threads.least_loaded() {
            let label = Label { slot: key.0, id: engine.clients[key].id };
            engine.clients[key].io_thread = thread + 1;
            // Its first turn asks for its input.
            engine.clients.resume(key);
            Transport::Remote(RemoteSocket::open(&mut self.threads, thread, label, accepted.stream))
        } else {
            Transport::Local(Socket::new(accepted.stream, poller.waker(Token::Connection(key.0))))
        };
        let connection = Connection {
            transport,
            inbox: Some(Inbox::default()),
            is_queued: false,
            has_yielded: false,
            is_throttled: false,
            has_ended: false,
        };
        self.slots.resize_with(self.slots.len().max(key.0 + 1), || None);
        self.slots[key.0] = Some(Box::new(connection));
        match refusal {
            Some(error) => {
                engine.stats.rejected_connections += 1;
                engine.clients.output(key).error(&error);
                engine.close_client(key, Closing::AfterReply);
            }
            None => engine.stats.accepted_connections += 1,
        }
    }

    /// The key may be stale: the connection is then gone, or another one that has nothing to do.
    pub fn mark_ready(&mut self, key: ClientKey) {
        if connection(&mut self.slots, key)
            .is_some_and(|connection| !std::mem::replace(&mut connection.is_queued, true))
        {
            self.to_read.push_back(key);
        }
    }

    /// Takes in what the I/O threads have read and written.
    pub fn take_news(&mut self, engine: &mut Engine) {
        if self.threads.is_empty() {
            return;
        }
        let mut batch = std::mem::take(&mut self.news);
        self.threads.mailbox.collect(&mut batch);
        batch.iter().for_each(|news| self.prefetch_for(engine, news));
        for news in batch.drain(..) {
            match news {
                News::Read(label, parcel) => {
                    let Some(socket) = remote_socket(&mut self.slots, label) else { continue };
                    parcel.inbox.allocations().into_iter().for_each(prefetch);
                    socket.note_arrival(parcel);
                    self.mark_ready(ClientKey(label.slot));
                }
                News::Written(label, sent, storage) => {
                    self.note_written(engine, label, sent, storage)
                }
                News::Panicked => panic!("an I/O thread panicked"),
            }
        }
        self.news = batch;
    }

    /// What comes back is in another core's cache, and with many connections the rest is in none.
    #[inline]
    fn prefetch_for(&mut self, engine: &mut Engine, news: &News) {
        const SHORT_REPLY_SIZE: usize = 128;
        let label = match news {
            News::Read(label, parcel) => {
                prefetch_for_writing(&raw const **parcel, size_of::<Parcel>());
                label
            }
            News::Written(label, _, Some(storage)) => {
                prefetch_for_writing(storage.as_ptr(), SHORT_REPLY_SIZE);
                label
            }
            _ => return,
        };
        let key = ClientKey(label.slot);
        if let Some((connection, client)) =
            connection(&mut self.slots, key).zip(engine.clients.get_mut(key))
        {
            prefetch_for_writing(connection, size_of::<Connection>());
            prefetch_for_writing(client, size_of_val(client));
        }
    }

    fn note_written(
        &mut self,
        engine: &mut Engine,
        label: Label,
        mut sent: Sent,
        storage: Option<Vec<u8>>,
    ) {
        let Some(socket) = remote_socket(&mut self.slots, label) else { return };
        let key = ClientKey(label.slot);
        // News of a write that went well may be old, so `send_replies` has noted its time.
        if socket.is_backed_up() && sent.size > 0 {
            engine.clients[key].active_ms = engine.clock.now_ms();
        }
        socket.note_written(&mut sent, storage.is_some());
        self.buffers.give(storage.unwrap_or_default());
        count_sent(engine, key, &sent);
        engine.enforce_output_limit(key, 0);
        engine.clients.recount(key);
        if engine.clients[key].closing.is_some() || !engine.clients[key].output.is_empty() {
            engine.clients.queue_output(key);
        }
    }

    /// Reads from some ready connections and prefetches their keys. Returns whether any wait to run.
    pub fn receive_batch(&mut self, engine: &mut Engine, len_max: usize) -> bool {
        while self.to_run.len() < len_max
            && let Some(key) = self.to_read.pop_front()
        {
            if self.receive(engine, key).is_some() {
                self.to_run.push_back(key);
            }
        }
        if self.to_run.len() > 1 {
            let inbox = |key: &ClientKey| Some((*key, self.slots[key.0].as_ref()?.inbox.as_ref()?));
            engine.prefetch_across(self.to_run.iter().filter_map(inbox));
            if !self.threads.is_empty() {
                engine.stats.prefetch_batch_count += 1;
                engine.stats.prefetched_client_count += self.to_run.len() as u64;
            }
        }
        !self.to_run.is_empty()
    }

    fn receive(&mut self, engine: &mut Engine, key: ClientKey) -> Option<()> {
        let connection = connection(&mut self.slots, key)?;
        connection.is_queued = false;
        let Some(inbox) = &mut connection.inbox else {
            // Its script is the busy one; the wake-up is made up for when that ends.
            connection.has_yielded = true;
            return None;
        };
        if std::mem::take(&mut connection.has_yielded) && !inbox.is_empty() {
            engine.clients.resume(key);
        } else if !connection.has_ended && engine.clients[key].closing.is_none() {
            let room = room_for_input(engine, key, inbox);
            if room == 0 {
                connection.is_throttled = true;
                return Some(());
            }
            let received = match &mut connection.transport {
                Transport::Local(socket) => {
                    if room == usize::MAX && inbox.buffer().capacity() == 0 {
                        *inbox.buffer() = self.buffers.take();
                    }
                    socket.receive(inbox.buffer(), room)
                }
                Transport::Remote(socket) => socket.receive(inbox),
            };
            connection.has_ended = received.has_ended;
            if engine.config.tls_auth_clients_user
                && (engine.clients[key].traffic.read_count == 0 && received.size > 0)
                && let Some(name) = connection.transport.certified_name()
            {
                engine.log_in_by_certificate(key, &name);
            }
            count_received(engine, key, received, inbox.len());
            connection.transport.measure_input(engine, key, inbox);
        }
        if engine.clients[key].is_runnable() {
            // An error is reported when the requests before it have run.
            let _ = engine.parse_ahead(key, inbox);
        }
        Some(())
    }

    pub fn lend_next_inbox(&mut self, engine: &mut Engine) -> Option<(ClientKey, Inbox)> {
        loop {
            let key = self.to_run.pop_front()?;
            let Some(inbox) =
                connection(&mut self.slots, key).and_then(|connection| connection.inbox.take())
            else {
                continue;
            };
            let output = &mut engine.clients[key].output;
            if output.is_empty() && output.capacity() == 0 && !inbox.is_empty() {
                output.swap_storage(self.buffers.take_for_output());
            }
            return Some((key, inbox));
        }
    }

    pub fn return_inbox(
        &mut self,
        engine: &mut Engine,
        key: ClientKey,
        inbox: Inbox,
        progress: Progress,
    ) {
        let Some(connection) = connection(&mut self.slots, key) else { return };
        let inbox = connection.inbox.insert(inbox);
        let (client, room) = (&engine.clients[key], room_for_input(engine, key, inbox));
        let is_runnable = client.is_runnable();
        let may_read_again = std::mem::take(&mut connection.is_throttled) && is_runnable;
        let queued_size =
            inbox.len() + client.transaction.as_ref().map_or(0, |transaction| transaction.size);
        let was_woken_meanwhile =
            std::mem::replace(&mut connection.has_yielded, progress == Progress::Yielded);
        if (may_read_again && room == 0) || queued_size > engine.config.client_query_buffer_limit {
            tracing::warn!("Client {} closed for exceeding the query buffer limit", client.id);
            engine.stats.input_limit_disconnections += 1;
            engine.close_client(key, Closing::Now);
        } else if connection.has_yielded || was_woken_meanwhile || may_read_again {
            engine.clients.resume(key);
        } else if connection.has_ended {
            if !engine.waits_for_walk(key) {
                engine.close_client(key, Closing::AfterReply);
            }
        } else if let Transport::Remote(socket) = &mut connection.transport {
            if room > 0 && client.closing.is_none() {
                socket.ask_for_input(&mut self.threads, inbox, room, is_runnable);
                // If it hangs up during a long turn, that must be seen before a later push is
                // handed to it.
                if !is_runnable {
                    self.threads.dispatch();
                }
            } else if is_runnable {
                // Its next turn finds it throttled.
                engine.clients.resume(key);
            }
        }
        if inbox.is_empty() {
            self.buffers.give(inbox.release_storage());
        }
        connection.transport.measure_input(engine, key, inbox);
    }

    /// Sends every client's output, and closes the connections that are done.
    pub fn send_replies(&mut self, engine: &mut Engine) {
        engine.clients.take_with_output(&mut self.to_send);
        for key in self.to_send.drain(..) {
            let Some(connection) = connection(&mut self.slots, key) else { continue };
            if engine.clients[key].closing != Some(Closing::Now) {
                connection.transport.send(engine, key, &mut self.threads);
            }
            let output = &mut engine.clients[key].output;
            if output.is_empty() {
                self.buffers.give(output.swap_storage(Vec::new()));
            }
            engine.enforce_output_limit(key, 0);
            engine.clients.recount(key);
            let closing = engine.clients[key].closing;
            if closing == Some(Closing::Now)
                || (closing.is_some() && connection.transport.has_sent_all())
            {
                if let Transport::Remote(socket) = &connection.transport {
                    socket.close(&mut self.threads);
                }
                self.slots[key.0] = None;
                engine.remove_client(key);
            }
        }
        self.threads.dispatch();
    }

    /// Sends the output that waited for an earlier write. It leaves as the threads end.
    pub fn send_last_replies(&mut self, engine: &mut Engine) {
        for connection in self.slots.iter_mut().flatten() {
            if let Transport::Remote(socket) = &mut connection.transport {
                let client = &mut engine.clients[ClientKey(socket.label.slot)];
                if client.closing != Some(Closing::Now) && !client.output.is_empty() {
                    socket.hand_over(&mut self.threads, client);
                }
            }
        }
    }
}

/// How much more may be read. Only a client that has not logged in has a limit.
#[inline]
fn room_for_input(engine: &Engine, key: ClientKey, inbox: &Inbox) -> usize {
    match engine.needs_authentication(key) {
        true => STRANGER_BUFFER_SIZE.saturating_sub(inbox.len()),
        false => usize::MAX,
    }
}

fn connection(slots: &mut [Option<Box<Connection>>], key: ClientKey) -> Option<&mut Connection> {
    slots.get_mut(key.0)?.as_deref_mut()
}

/// `None` if the connection has been closed.
fn remote_socket(slots: &mut [Option<Box<Connection>>], label: Label) -> Option<&mut RemoteSocket> {
    match &mut connection(slots, ClientKey(label.slot))?.transport {
        Transport::Remote(socket) if socket.label.id == label.id => Some(socket),
        _ => None,
    }
}
