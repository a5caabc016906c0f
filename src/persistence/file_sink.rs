//! Writes a snapshot to a file, on a thread of its own.

use std::{
    io,
    os::unix::fs::FileExt,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
        mpsc,
    },
    task::Waker,
};

use bytes::Bytes;

use super::{
    files::Draft,
    snapshot::{Ending, Sink},
    task::Task,
};
use crate::{
    engine::Engine,
    rdb::{self, Version},
};

#[derive(Default)]
struct Shared {
    backlog_size: AtomicUsize,
    has_ended: AtomicBool,
}

enum Piece {
    Chunk(Bytes),
    End(Box<Ending>),
}

pub struct FileSink {
    chunks: mpsc::Sender<Piece>,
    shared: Arc<Shared>,
}

/// The thread behind a [`FileSink`].
pub struct FileWriter<T> {
    pub task: Task<T>,
    chunks: mpsc::Sender<Piece>,
    shared: Arc<Shared>,
}

impl<T: Send + 'static> FileWriter<T> {
    /// `commit` is called on the writing thread, with the complete file.
    pub fn spawn(
        target: PathBuf,
        waker: &Waker,
        commit: impl FnOnce(Draft) -> io::Result<T> + Send + 'static,
    ) -> (Self, FileSink) {
        let ((sender, chunks), shared) = (mpsc::channel(), Arc::<Shared>::default());
        let (own_shared, own_waker) = (Arc::clone(&shared), waker.clone());
        let task = Task::spawn("snapshot", waker, move || {
            let written = write_chunks(target, &chunks, &own_shared, &own_waker);
            own_shared.has_ended.store(true, Relaxed);
            commit(written?)
        });
        let sink = FileSink { chunks: sender.clone(), shared: Arc::clone(&shared) };
        (Self { task, chunks: sender, shared }, sink)
    }

    /// Gives up on the file, unless it is being committed already.
    pub fn cancel(&self) {
        self.shared.has_ended.store(true, Relaxed);
        // The thread may be waiting for a chunk.
        let _ = self.chunks.send(Piece::Chunk(Bytes::new()));
    }
}

fn write_chunks(
    target: PathBuf,
    chunks: &mpsc::Receiver<Piece>,
    shared: &Shared,
    waker: &Waker,
) -> io::Result<Draft> {
    let mut draft = Draft::create(&target)?;
    for piece in chunks.iter().take_while(|_| !shared.has_ended.load(Relaxed)) {
        let chunk = match piece {
            Piece::Chunk(chunk) => chunk,
            Piece::End(ending) => {
                draft.write(&rdb::footer(ending.version, Some(ending.checksum)))?;
                draft.file.write_all_at(&rdb::header(ending.version), 0)?;
                return Ok(draft);
            }
        };
        draft.write(&chunk)?;
        if shared.backlog_size.fetch_sub(chunk.len(), Relaxed) == chunk.len() {
            waker.wake_by_ref();
        }
    }
    Err(io::Error::new(io::ErrorKind::Interrupted, "it was cancelled"))
}

impl Sink for FileSink {
    fn begin(&mut self, engine: &mut Engine, version: Version) {
        self.write(engine, Bytes::copy_from_slice(&rdb::header(version)));
    }

    fn write(&mut self, _: &mut Engine, chunk: Bytes) {
        self.shared.backlog_size.fetch_add(chunk.len(), Relaxed);
        if self.chunks.send(Piece::Chunk(chunk)).is_err() {
            self.shared.has_ended.store(true, Relaxed);
        }
    }

    fn backlog_size(&mut self, _: &mut Engine) -> Option<usize> {
        (!self.shared.has_ended.load(Relaxed)).then(|| self.shared.backlog_size.load(Relaxed))
    }

    fn is_file(&self) -> bool {
        true
    }

    fn end(self: Box<Self>, _: &mut Engine, ending: Option<Ending>) {
        if let Some(ending) = ending {
            let _ = self.chunks.send(Piece::End(ending.into()));
        }
    }
}
