//! Sends a snapshot to a client, as `redis-cli --rdb` asks.
//!
//! ```text
//! $EOF:<40 random bytes>\r\n <the file> <the same 40 bytes>
//! ```

use bytes::Bytes;
use rand::RngExt;

use super::snapshot::{Ending, Sink};
use crate::{
    engine::{ClientKey, Closing, Engine},
    rdb::{self, Version},
};

/// A client that reads nothing for so long is dropped, since it holds up the next snapshot.
const STALL_MS_MAX: i64 = 60_000;

pub struct SocketSink {
    client_id: u64,
    delimiter: String,
    version: Version,
    /// How much the client had been sent when it was last seen to keep up, and when that was.
    progress: (u64, i64),
}

impl SocketSink {
    pub fn new(engine: &mut Engine, client: ClientKey) -> Self {
        let delimiter = hex::encode(engine.rng.random::<[u8; 20]>());
        Self {
            client_id: engine.clients[client].id,
            delimiter,
            version: Version::BASE,
            progress: (0, 0),
        }
    }

    fn client(&self, engine: &Engine) -> Option<ClientKey> {
        engine.clients.key_of(self.client_id).filter(|key| engine.clients[*key].closing.is_none())
    }

    fn send(&self, engine: &mut Engine, bytes: &[u8]) {
        if let Some(key) = self.client(engine) {
            engine.clients.output(key).encoded(bytes);
        }
    }
}

impl Sink for SocketSink {
    fn begin(&mut self, engine: &mut Engine, version: Version) {
        (self.version, self.progress.1) = (version, engine.clock.now_ms());
        self.send(engine, format!("$EOF:{}\r\n", self.delimiter).as_bytes());
        self.send(engine, &rdb::header(version));
    }

    fn write(&mut self, engine: &mut Engine, chunk: Bytes) {
        self.send(engine, &chunk);
    }

    fn backlog_size(&mut self, engine: &mut Engine) -> Option<usize> {
        let (key, now_ms) = (self.client(engine)?, engine.clock.now_ms());
        let client = &engine.clients[key];
        let size = client.traffic.backlog_size + client.output.len();
        if size == 0 || client.traffic.sent_size != self.progress.0 {
            self.progress = (client.traffic.sent_size, now_ms);
        }
        let size_max = engine.config.client_output_buffer_limit.replica.hard_size;
        if now_ms - self.progress.1 > STALL_MS_MAX || (1..=size).contains(&size_max) {
            tracing::warn!("Client {} closed for not reading its snapshot", self.client_id);
            engine.close_client(key, Closing::Now);
            return None;
        }
        Some(size)
    }

    fn is_file(&self) -> bool {
        false
    }

    fn end(self: Box<Self>, engine: &mut Engine, ending: Option<Ending>) {
        let is_complete = ending.is_some();
        if let Some(ending) = ending {
            self.send(engine, &rdb::footer(self.version, Some(ending.checksum)));
            self.send(engine, self.delimiter.as_bytes());
        }
        if let Some(key) = self.client(engine) {
            engine.close_client(key, if is_complete { Closing::AfterReply } else { Closing::Now });
        }
    }
}
