//! The latest refusals, for ACL LOG. Repeats of one are counted in a single entry.

use std::collections::VecDeque;

use crate::engine::{Client, ClientKey, Engine, Origin};

/// A refusal is compared with so many entries, if they are no older than this.
const COMPARED_COUNT_MAX: usize = 10;
const REPEAT_SPAN_MS: i64 = 60_000;
/// Names come from clients, some of them strangers, who must not fill the memory with them.
const NAME_LEN_MAX: usize = 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum Reason {
    Password,
    Command,
    Key,
    Channel,
    Certificate,
}

impl Reason {
    /// With its names in ACL LOG and in INFO.
    pub const ALL: [(Self, &str, &str); 5] = [
        (Self::Password, "auth", "acl_access_denied_auth"),
        (Self::Command, "command", "acl_access_denied_cmd"),
        (Self::Key, "key", "acl_access_denied_key"),
        (Self::Channel, "channel", "acl_access_denied_channel"),
        (Self::Certificate, "tls-cert", "acl_access_denied_tls_cert"),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Request,
    Transaction,
    Script,
}

impl Place {
    pub fn of(origin: Origin, client: &Client) -> Self {
        match origin {
            Origin::Script => Self::Script,
            Origin::Client if client.transaction.is_none() => Self::Request,
            _ => Self::Transaction,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Request => "toplevel",
            Self::Transaction => "multi",
            Self::Script => "lua",
        }
    }
}

#[derive(PartialEq)]
pub struct Refusal {
    pub reason: Reason,
    pub place: Place,
    /// The command, key or channel.
    pub object: Box<[u8]>,
    pub user: Box<[u8]>,
}

pub struct Entry {
    pub id: u64,
    pub refusal: Refusal,
    pub count: u64,
    /// The latest client's line in CLIENT LIST.
    pub client: String,
    pub first_ms: i64,
    pub latest_ms: i64,
}

#[derive(Default)]
pub struct Log {
    /// Latest first.
    pub entries: VecDeque<Entry>,
    next_id: u64,
}

impl Log {
    fn record(&mut self, refusal: Refusal, client: String, now_ms: i64) {
        let is_repeated = |entry: &Entry| {
            entry.refusal == refusal && (now_ms - entry.latest_ms).abs() <= REPEAT_SPAN_MS
        };
        let repeated = self.entries.iter().take(COMPARED_COUNT_MAX).position(is_repeated);
        let (id, count, first_ms) = match repeated.and_then(|index| self.entries.remove(index)) {
            Some(earlier) => (earlier.id, earlier.count + 1, earlier.first_ms),
            None => (self.next_id, 1, now_ms),
        };
        self.next_id = self.next_id.max(id + 1);
        self.entries.push_front(Entry { id, refusal, count, client, first_ms, latest_ms: now_ms });
    }
}

impl Engine {
    #[cold]
    pub fn log_refusal(
        &mut self,
        key: ClientKey,
        (reason, place): (Reason, Place),
        object: &[u8],
        user: &[u8],
    ) {
        self.stats.access_denials[reason as usize] += 1;
        let [object, user] = [object, user].map(|name| name[..name.len().min(NAME_LEN_MAX)].into());
        let client = self.describe_client(key, &[]);
        self.acl.log.record(Refusal { reason, place, object, user }, client, self.clock.now_ms());
        self.acl.log.entries.truncate(self.config.acllog_max_len);
    }
}
