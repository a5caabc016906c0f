//! Loads a primary's snapshot into databases of its own, away from the command thread. They take
//! the place of the old ones only once they are whole, so a failed sync changes nothing.

use std::io::BufRead;

use super::handshake::Failure;
use crate::{
    engine::{Engine, LoadPolicy},
    keyspace::{Entry, Keyspace},
    persistence::Persistence,
    rdb::{self, Fault, KeyInfo, Limits, Loaded, Reader, Record},
    text::{Quoted, parse_unsigned},
};

const BATCH_LEN: usize = 32;
/// Nothing vouches for a size hint, so a larger table must grow as its keys come.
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
        let (mut db, mut batch) = (0, Vec::with_capacity(BATCH_LEN));
        while let Some(record) = reader.next_record()? {
            match record {
                Record::Key { value: Loaded::Other(value), .. } if value.is_spent() => {}
                Record::Key { key, info, value } => {
                    batch.push((Entry::with_loaded(key, value), info));
                    if batch.len() == BATCH_LEN {
                        staged.insert(db, &mut batch)?;
                    }
                }
                Record::Select(number) => {
                    staged.insert(db, &mut batch)?;
                    db = staged.database(number)?;
                }
                Record::SizeHint(count) => {
                    staged.keyspace.reserve(db, count.min(RESERVED_KEY_COUNT_MAX) as usize);
                }
                Record::Function(source) => staged.libraries.push(source.into()),
                Record::Aux { name: b"repl-stream-db", value } => {
                    staged.stream_db = staged.database(parse_unsigned(value).unwrap_or(0))?;
                }
                Record::Aux { .. } => {}
            }
        }
        staged.insert(db, &mut batch)?;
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

    fn database(&self, number: u64) -> Result<usize, Failure> {
        let count = self.keyspace.databases().len();
        usize::try_from(number).ok().filter(|db| *db < count).ok_or_else(|| {
            Failure::Lasting(format!(
                "the primary uses database {number}, but `databases` is {count}"
            ))
        })
    }

    fn insert(&mut self, db: usize, batch: &mut Vec<(Entry, KeyInfo)>) -> Result<(), Failure> {
        self.keyspace.load(db, batch, false).map_err(|key| {
            Failure::passing(format!("the primary's snapshot has the key {} twice", Quoted(&key)))
        })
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
