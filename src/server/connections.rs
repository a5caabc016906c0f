//! The clients' connections: bytes from each socket to its inbox, and from its output to the socket.

use std::collections::VecDeque;

use super::buffer_pool::BufferPool;
use crate::{
    engine::{ClientKey, Closing, Engine, Peer, Progress, acl::STRANGER_BUFFER_SIZE},
    net::{Accepted, Poller, Socket, Token},
    resp::{Error, Inbox},
};

const TOO_MANY_CLIENTS: Error = Error::new("ERR max number of clients reached");
const PROTECTED: Error = Error::new(
    "DENIED Redis is running in protected mode because protected mode is enabled and no password is set for the default \
     user. Only clients on the server's own machine are accepted. To let others in, set a password with 'requirepass', \
     or, if nobody untrusted can reach the port, set 'protected-mode no'.",
);

struct Connection {
    socket: Socket,
    /// Absent while the engine runs its requests.
    inbox: Option<Inbox>,
    is_queued: bool,
    /// It has requests left from its last turn, so no more are read for now.
    has_yielded: bool,
    /// It has not logged in, and its inbox is too full to read more.
    is_throttled: bool,
    has_ended: bool,
}

#[derive(Default)]
pub struct Connections {
    /// Indexed by client key.
    slots: Vec<Option<Box<Connection>>>,
    to_read: VecDeque<ClientKey>,
    to_run: VecDeque<ClientKey>,
    to_send: Vec<ClientKey>,
    buffers: BufferPool,
}

impl Connections {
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
        let socket = Socket::new(accepted.stream, poller.waker(Token::Connection(key.0)));
        let connection = Connection {
            socket,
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
            let mut room = usize::MAX;
            if engine.needs_authentication(key) {
                room = STRANGER_BUFFER_SIZE.saturating_sub(inbox.len());
            } else if inbox.buffer().capacity() == 0 {
                *inbox.buffer() = self.buffers.take();
            }
            if room == 0 {
                connection.is_throttled = true;
                return Some(());
            }
            let received = connection.socket.receive(inbox.buffer(), room);
            connection.has_ended = received.has_ended;
            if engine.config.tls_auth_clients_user
                && (engine.clients[key].traffic.read_count == 0 && received.size > 0)
                && let Some(name) = connection.socket.certified_name()
            {
                engine.log_in_by_certificate(key, &name);
            }
            let client = &mut engine.clients[key];
            if received.size > 0 {
                client.active_ms = engine.clock.now_ms();
                client.traffic.received_size += received.size as u64;
                client.traffic.read_count += 1;
                client.traffic.input_len_max = client.traffic.input_len_max.max(inbox.len());
                engine.stats.received_size += received.size as u64;
                engine.stats.read_count += 1;
            }
            (client.traffic.input_len, client.traffic.input_heap_size) =
                (inbox.len(), inbox.heap_size());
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
                output.swap_storage(self.buffers.take_if_spare());
            }
            return Some((key, inbox));
        }
    }

    pub fn return_inbox(
        &mut self,
        engine: &mut Engine,
        key: ClientKey,
        mut inbox: Inbox,
        progress: Progress,
    ) {
        let Some(connection) = connection(&mut self.slots, key) else { return };
        if inbox.is_empty() {
            self.buffers.give(inbox.release_storage());
        }
        let may_read_again =
            std::mem::take(&mut connection.is_throttled) && engine.clients[key].is_runnable();
        let is_stuck = may_read_again
            && engine.needs_authentication(key)
            && inbox.len() >= STRANGER_BUFFER_SIZE;
        let client = &mut engine.clients[key];
        (client.traffic.input_len, client.traffic.input_heap_size) =
            (inbox.len(), inbox.heap_size());
        let queued_size =
            inbox.len() + client.transaction.as_ref().map_or(0, |transaction| transaction.size);
        connection.inbox = Some(inbox);
        let was_woken_meanwhile =
            std::mem::replace(&mut connection.has_yielded, progress == Progress::Yielded);
        if is_stuck || queued_size > engine.config.client_query_buffer_limit {
            tracing::warn!("Client {} closed for exceeding the query buffer limit", client.id);
            engine.stats.input_limit_disconnections += 1;
            engine.close_client(key, Closing::Now);
        } else if connection.has_yielded || was_woken_meanwhile || may_read_again {
            engine.clients.resume(key);
        } else if connection.has_ended && !engine.waits_for_walk(key) {
            engine.close_client(key, Closing::AfterReply);
        }
    }

    /// Sends every client's output, and closes the connections that are done.
    pub fn send_replies(&mut self, engine: &mut Engine) {
        engine.clients.take_with_output(&mut self.to_send);
        for key in self.to_send.drain(..) {
            let Some(connection) = connection(&mut self.slots, key) else { continue };
            let client = &mut engine.clients[key];
            if client.closing != Some(Closing::Now) {
                connection.socket.is_unrationed = client.partner.is_some();
                match connection.socket.send(&mut client.output) {
                    Ok(size) => {
                        if size > 0 {
                            client.active_ms = engine.clock.now_ms();
                        }
                        client.traffic.sent_size += size as u64;
                        engine.stats.sent_size += size as u64;
                        engine.stats.write_count += u64::from(size > 0);
                    }
                    Err(_) => client.closing = Some(Closing::Now),
                }
            }
            client.output.clear();
            self.buffers.give(client.output.swap_storage(Vec::new()));
            client.traffic.backlog_size = connection.socket.backlog_size();
            client.traffic.backlog_chunk_count = connection.socket.backlog_chunk_count();
            engine.enforce_output_limit(key, 0);
            engine.clients.recount(key);
            let closing = engine.clients[key].closing;
            if closing == Some(Closing::Now)
                || (closing.is_some() && connection.socket.has_sent_all())
            {
                self.slots[key.0] = None;
                engine.remove_client(key);
            }
        }
    }
}

fn connection(slots: &mut [Option<Box<Connection>>], key: ClientKey) -> Option<&mut Connection> {
    slots.get_mut(key.0)?.as_deref_mut()
}
