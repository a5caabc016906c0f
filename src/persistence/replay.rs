//! Rebuilds the data from the log's files, without changing them.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Read},
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

use smallvec::SmallVec;

use super::{
    files::At,
    load::{Loader, READ_LEN},
    log_reader::LogReader,
};
use crate::{
    engine::{ClientKey, Context, Engine, Host, Peer},
    keyspace::{Need, Probe},
    rdb,
    resp::{Reply, Result},
    text::Quoted,
};

/// How many commands have their keys prefetched together.
const WINDOW_LEN: usize = 32;

/// What must be cut off a file before the log can go on.
pub struct Tail {
    path: PathBuf,
    offset: u64,
    size: u64,
}

impl Tail {
    pub fn cut_off(&self) -> io::Result<()> {
        let Self { path, offset, size } = self;
        tracing::warn!(
            "{} ends in {size} bytes that are no whole command or transaction; dropping them from offset {offset}",
            path.display()
        );
        let file = File::options().write(true).open(path).at(path)?;
        file.set_len(*offset).and_then(|()| file.sync_all()).at(path)
    }
}

/// Replays the files in order.
pub fn replay(
    engine: &mut Engine,
    host: &mut dyn Host,
    files: &[PathBuf],
) -> io::Result<Option<Tail>> {
    let size_of = |path: &PathBuf| fs::metadata(path).at(path).map(|metadata| metadata.len());
    let sizes: Vec<u64> = files.iter().map(size_of).collect::<io::Result<_>>()?;
    let mut loader = Loader::new(engine, host, sizes.iter().sum());
    let mut tail = None;
    for (index, (path, size)) in files.iter().zip(&sizes).enumerate() {
        // A rewrite lists the next file before the last write to this one.
        let is_last = sizes[index + 1..].iter().all(|size| *size == 0);
        let client = loader.engine.clients.add(Peer::Internal, 0);
        let sound_size = replay_file(&mut loader, client, path, is_last).at(path);
        loader.engine.remove_client(client);
        let offset = sound_size?;
        if offset < *size {
            tail = Some(Tail { path: path.clone(), offset, size: size - offset });
        }
        loader.finished_size += size;
    }
    tracing::info!("Loaded the append log in {:.3} seconds", loader.elapsed().as_secs_f64());
    Ok(tail)
}

/// Returns the size of the part that was sound.
fn replay_file(
    loader: &mut Loader,
    client: ClientKey,
    path: &Path,
    is_last: bool,
) -> io::Result<u64> {
    let file = File::open(path)?;
    let (size, unpadded_size) = (file.metadata()?.len(), size_without_padding(&file)?);
    let mut input = BufReader::with_capacity(READ_LEN, file);
    let has_preamble = rdb::Reader::recognises(input.fill_buf()?);
    let start = if has_preamble { loader.load_rdb(&mut input)? } else { 0 };
    let mut reader = LogReader::new(input.take(unpadded_size.saturating_sub(start)), start);
    let mut reply = Reply::default();
    while reader.read_on()? {
        for first in (0..reader.len()).step_by(WINDOW_LEN) {
            let window = first..reader.len().min(first + WINDOW_LEN);
            let (keyspace, db) = (&loader.engine.keyspace, loader.engine.clients[client].db);
            let keys = window.clone().filter_map(|index| reader.word(index, 1));
            let mut probes: SmallVec<[Probe; WINDOW_LEN]> =
                keys.map(|key| keyspace.probe(db, Need::whole(key, false))).collect();
            keyspace.finish_probes(&mut probes);
            for index in window {
                let words = reader.words(index);
                run(loader.engine, loader.host, client, &words, &mut reply).map_err(|error| {
                    let (offset, name) = (reader.offset_of(index), Quoted(words[0]));
                    io::Error::other(format!(
                        "the command {name} at offset {offset} fails: {error}"
                    ))
                })?;
                loader.dawdle(reader.offset_of(index))?;
            }
            loader.reach(reader.offset_of(first))?;
        }
    }

    let (config, sound_size) = (&loader.engine.config, reader.sound_size());
    let may_drop_damage = size - sound_size <= config.aof_load_corrupt_tail_max_size as u64;
    let problem = match reader.damage_offset() {
        Some(offset) if !(is_last && may_drop_damage) => {
            format!("it is damaged at offset {offset}")
        }
        None if sound_size < size && !is_last => {
            format!("it is cut short at offset {sound_size}, and the log goes on in another file")
        }
        None if sound_size < size && !config.aof_load_truncated => {
            format!("it is cut short at offset {sound_size}, and aof-load-truncated is off")
        }
        _ => return Ok(sound_size),
    };
    Err(io::Error::other(format!(
        "{problem}. Restore it from a backup, or keep a copy and truncate it to {sound_size} bytes, \
         giving up what follows"
    )))
}

/// Runs a command on the server's own behalf. It cannot block, and needs no permission.
fn run(
    engine: &mut Engine,
    host: &mut dyn Host,
    client: ClientKey,
    words: &[&[u8]],
    reply: &mut Reply,
) -> Result {
    let command = engine.commands.resolve_original(words)?;
    let mut context = Context::new(engine, host, client);
    let outcome = context.replay(command, words, reply);
    context.caller().db = context.db;
    outcome
}

/// After a power cut a file may have its new size and not its new bytes, which then read as zeros.
fn size_without_padding(file: &File) -> io::Result<u64> {
    let (mut end, mut block) = (file.metadata()?.len(), [0; 4096]);
    while end > 0 {
        let start = end.saturating_sub(block.len() as u64);
        let block = &mut block[..(end - start) as usize];
        file.read_exact_at(block, start)?;
        if let Some(last) = block.iter().rposition(|byte| *byte != 0) {
            return Ok(start + last as u64 + 1);
        }
        end = start;
    }
    Ok(0)
}
