//! Loads a primary's snapshot into databases of its own, away from the command thread. They take
//! the place of the old ones only once they are whole, so a failed sync changes nothing.

use std::io::BufRead;

use super::handshake::Failure;
use crate::{
    engine::{Engine, LoadPolicy},
    keyspace::{FillError, FillOptions, Filler, Keyspace},
    persistence::Persistence,
    rdb::{self, Fault, Limits, Reader, Record},
    text::parse_unsigned,
};

/// The snapshot's size is not known beforehand, so it cannot bound a size hint.
const RESERVED_KEY_COUNT_MAX: u64 = 1 << 23;

pub struct Staging {
    keyspace: Keyspace,
    limits: Limits,
}

pub struct Staged {
    keyspace: Keyspace,
    libraries: Vec<Vec<u8>>,
    /// A replica cannot add a SELECT to the stream that it relays, so its snapshot says this.
    stream_db: usize,
}

impl Staging {
    pub fn new(engine: &Engine) -> Self {
        let (mut keyspace, state) =
            (Keyspace::new(engine.config.databases), &engine.keyspace.state);
        (keyspace.state.now_ms, keyspace.state.access) = (state.now_ms, state.access);
        Self { keyspace, limits: Limits::from(&engine.config) }
    }

    pub fn load(self, input: impl BufRead) -> Result<Box<Staged>, Failure> {
        let mut staged =
            Box::new(Staged { keyspace: self.keyspace, libraries: Vec::new(), stream_db: 0 });
        let mut reader = Reader::new(input, self.limits)?;
        let mut filler = Filler::new(FillOptions {
            reserved_key_count_max: RESERVED_KEY_COUNT_MAX,
            ..FillOptions::default()
        });
        while let Some(record) = reader.next_record()? {
            match record {
                Record::Function(source) => staged.libraries.push(source.into()),
                Record::Aux { name: b"repl-stream-db", value } => {
                    let number = parse_unsigned(value).unwrap_or(0);
                    staged.stream_db = staged.keyspace.database_index(number)?;
                }
                other => filler.take(&mut staged.keyspace, other)?,
            }
        }
        filler.finish(&mut staged.keyspace)?;
        Ok(staged)
    }
}

impl Staged {
    /// Makes it the server's data, or on `Err` changes nothing.
    pub fn install(self: Box<Self>, engine: &mut Engine) -> Result<(), Failure> {
        let sources: Vec<_> = self.libraries.iter().map(Vec::as_slice).collect();
        if let Err(error) = engine.scripts.load_libraries(&sources, LoadPolicy::Flush) {
            engine.keyspace.dispose(self.keyspace.heap_size(), 1, self.keyspace);
            return Err(Failure::Lasting(format!("a function library of the primary: {error}")));
        }
        Persistence::of(engine).borrow_mut().restart_log(engine);
        engine.set_synced_offset(None);
        engine.standing.stream_db = self.stream_db;
        engine.keyspace.replace_with(self.keyspace);
        engine.apply_changes();
        Ok(())
    }
}

impl From<FillError> for Failure {
    fn from(error: FillError) -> Self {
        let cause = format!("the primary's snapshot: {error}");
        match error {
            FillError::NoSuchDatabase { .. } => Self::Lasting(cause),
            FillError::RepeatedKey { .. } => Self::passing(cause),
        }
    }
}

impl From<rdb::Error> for Failure {
    fn from(error: rdb::Error) -> Self {
        let cause = format!("the primary's snapshot, {error}");
        match error.fault {
            Fault::Unsupported(_) => Self::Lasting(cause),
            _ => Self::passing(cause),
        }
    }
}
