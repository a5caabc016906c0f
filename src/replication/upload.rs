//! Sends a snapshot to a replica, or to `redis-cli --rdb`, in one of two forms:
//!
//! ```text
//! $EOF:<40 random bytes>\r\n <the file> <the same 40 bytes>
//! $<length>\r\n <the file>
//! ```
//!
//! The first is streamed as the walk goes. The second is for clients that know no other, and is
//! gathered in memory until its length is known.

use std::time::Instant;

use bytes::Bytes;

use super::{Replication, feed::Stage, history::random_id};
use crate::{
    engine::{ClientKey, Closing, Engine},
    persistence::{Ending, Sink},
    rdb::{self, Version},
    resp::Reply,
};

pub struct Upload {
    client_id: u64,
    form: Form,
}

enum Form {
    Delimited(String, Version),
    Measured(Reply),
}

impl Upload {
    pub fn new(client_id: u64, takes_delimiter: bool) -> Self {
        let form = match takes_delimiter {
            true => Form::Delimited(random_id(), Version::BASE),
            false => Form::Measured(Reply::default()),
        };
        Self { client_id, form }
    }

    fn client(&self, engine: &Engine) -> Option<ClientKey> {
        Replication::of(engine).feed.borrow_mut().replica(self.client_id)?.client(engine)
    }
}

impl Sink for Upload {
    fn begin(&mut self, engine: &mut Engine, version: Version) {
        let Some(key) = self.client(engine) else { return };
        let replication = Replication::of(engine);
        let mut feed = replication.feed.borrow_mut();
        feed.take_effects(engine);
        engine.effects.forget_database();
        let position = feed.history.position();
        let Some(replica) = feed.replica(self.client_id) else { return };
        replica.offset = (!replica.wishes.omits_stream).then_some(position.offset);
        let output = engine.clients.output(key);
        if replica.sends_acks {
            output.status(format!("FULLRESYNC {} {}", position.id, position.offset));
        }
        if let Form::Delimited(delimiter, stated_version) = &mut self.form {
            (replica.stage, *stated_version) = (Stage::Receiving, version);
            output.encoded(format!("$EOF:{delimiter}\r\n").as_bytes());
            output.encoded(&rdb::header(version));
        }
    }

    fn write(&mut self, engine: &mut Engine, chunk: Bytes) {
        let Some(key) = self.client(engine) else { return };
        match &mut self.form {
            Form::Delimited(..) => engine.clients.output(key).encoded_shared(chunk),
            Form::Measured(gathered) => {
                gathered.encoded_shared(chunk);
                engine.enforce_output_limit(key, gathered.len());
            }
        }
    }

    fn backlog_size(&mut self, engine: &mut Engine) -> Option<usize> {
        let client = &engine.clients[self.client(engine)?];
        Some(client.traffic.backlog_size + client.output.len())
    }

    fn is_file(&self) -> bool {
        false
    }

    fn end(self: Box<Self>, engine: &mut Engine, ending: Option<Ending>) {
        let Some(key) = self.client(engine) else { return };
        let Some(ending) = ending else { return engine.close_client(key, Closing::Now) };
        let output = engine.clients.output(key);
        let stage = match self.form {
            Form::Delimited(delimiter, version) => {
                output.encoded(&rdb::footer(version, Some(ending.checksum)));
                output.encoded(delimiter.as_bytes());
                Stage::Loading
            }
            Form::Measured(mut file) => {
                file.encoded(&rdb::footer(ending.version, Some(ending.checksum)));
                output.encoded(format!("${}\r\n", rdb::HEADER_LEN + file.len()).as_bytes());
                output.encoded(&rdb::header(ending.version));
                output.append(&mut file);
                Stage::Streaming
            }
        };
        let replication = Replication::of(engine);
        let mut feed = replication.feed.borrow_mut();
        let Some(replica) = feed.replica(self.client_id) else { return };
        (replica.stage, replica.acked) = (stage, Instant::now());
        if replica.wishes.omits_stream {
            engine.close_client(key, Closing::AfterReply);
        }
    }
}
