//! How a client is shown to an operator: its class, its addresses, and its line in CLIENT LIST.

use super::{Client, ClientKey, Closing, Peer};
use crate::engine::{Engine, Topic, TrackingMode};

#[derive(Clone, Copy, PartialEq)]
pub enum ClientClass {
    Normal,
    Subscriber,
    Replica,
    Primary,
}

impl Client {
    pub fn class(&self) -> ClientClass {
        let own = if self.is_subscribed() { ClientClass::Subscriber } else { ClientClass::Normal };
        self.partner.unwrap_or(own)
    }

    /// False for the server's own clients, and for one whose connection is being dropped.
    pub fn is_connected(&self) -> bool {
        !matches!(self.peer, Peer::Internal) && self.closing != Some(Closing::Now)
    }

    fn flag_letters(&self) -> String {
        let tracker = self.tracking.as_ref();
        let flags = [
            ('O', self.is_monitor),
            ('S', self.partner == Some(ClientClass::Replica)),
            ('M', self.partner == Some(ClientClass::Primary)),
            ('P', self.is_subscribed()),
            ('x', self.transaction.is_some()),
            ('b', self.is_blocked()),
            ('t', tracker.is_some()),
            ('R', tracker.is_some_and(|tracker| tracker.has_broken_redirect)),
            ('B', tracker.is_some_and(|tracker| tracker.mode == TrackingMode::Broadcast)),
            ('d', self.has_broken_watch()),
            ('c', self.closing == Some(Closing::AfterReply)),
            ('A', self.closing == Some(Closing::Now)),
            ('U', matches!(self.peer, Peer::Unix)),
            ('r', self.accepts_replicas),
            ('e', self.no_evict),
            ('T', self.no_touch),
        ];
        let letters: String =
            flags.iter().filter_map(|(letter, is_set)| is_set.then_some(letter)).collect();
        if letters.is_empty() { "N".into() } else { letters }
    }
}

impl Engine {
    pub fn seconds_since(&self, time_ms: i64) -> i64 {
        (self.clock.now_ms() / 1000 - time_ms / 1000).max(0)
    }

    /// The client's end of the connection, and the server's.
    pub fn client_addresses(&self, key: ClientKey) -> (String, String) {
        match (self.clients[key].peer, &self.config.unixsocket) {
            (Peer::Tcp { remote, local }, _) => (remote.to_string(), local.to_string()),
            (Peer::Unix, Some(path)) => {
                let address = format!("{}:0", path.display());
                (address.clone(), address)
            }
            _ => Default::default(),
        }
    }

    /// `request` is the one that the client is running, if any.
    pub fn describe_client(&self, key: ClientKey, request: &[&[u8]]) -> String {
        let (client, text) = (&self.clients[key], String::from_utf8_lossy);
        let (traffic, transaction) = (&client.traffic, client.transaction.as_ref());
        let (address, local_address) = self.client_addresses(key);
        let transaction_size = transaction.map_or(0, |transaction| transaction.size);
        let total_size = client.heap_size();
        let last_command = client.last_command.map(|id| self.commands.get(id).name);
        let fields: &[(&str, &dyn std::fmt::Display)] = &[
            ("id", &client.id),
            ("addr", &address),
            ("laddr", &local_address),
            ("fd", &client.descriptor),
            ("name", &text(&client.name)),
            ("age", &self.seconds_since(client.created_ms)),
            ("idle", &self.seconds_since(client.active_ms)),
            ("flags", &client.flag_letters()),
            ("db", &client.db),
            ("sub", &client.subscription_count(Topic::Channel)),
            ("psub", &client.subscription_count(Topic::Pattern)),
            ("ssub", &client.subscription_count(Topic::ShardChannel)),
            ("multi", &transaction.map_or(-1, |transaction| transaction.requests.len() as i64)),
            ("watch", &client.watched_key_count()),
            ("qbuf", &traffic.input_len),
            ("qbuf-free", &traffic.input_heap_size.saturating_sub(traffic.input_len)),
            ("argv-mem", &request.iter().map(|word| word.len()).sum::<usize>()),
            ("multi-mem", &transaction_size),
            ("rbs", &traffic.input_heap_size),
            ("rbp", &traffic.input_len_max),
            ("obl", &client.output.len()),
            ("oll", &traffic.backlog_chunk_count),
            ("omem", &traffic.backlog_size),
            ("tot-mem", &total_size),
            ("events", &if traffic.backlog_size > 0 { "rw" } else { "r" }),
            ("cmd", &last_command.unwrap_or("NULL")),
            ("user", &text(self.user_name(key))),
            ("redir", &client.shown_redirect_id()),
            ("resp", &if client.output.is_resp3() { 3 } else { 2 }),
            ("lib-name", &text(&client.library_name)),
            ("lib-ver", &text(&client.library_version)),
            ("io-thread", &client.io_thread),
            ("tot-net-in", &traffic.received_size),
            ("tot-net-out", &traffic.sent_size),
            ("tot-cmds", &client.command_count),
            ("read-events", &traffic.read_count),
        ];
        let fields: Vec<_> = fields.iter().map(|(name, value)| format!("{name}={value}")).collect();
        fields.join(" ")
    }
}
