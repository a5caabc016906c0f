//! Receives a snapshot in either of the forms of [`upload`](super::upload), and passes it to a
//! thread that loads it as it comes, and copies it to disk for the append log.

use std::{
    cell::Cell,
    io::{self, BufRead, Read},
    path::PathBuf,
    thread,
};

use bytes::{Buf, Bytes};
use tokio::{
    io::AsyncReadExt,
    sync::{mpsc, oneshot},
};

use super::{
    handshake::{Failure, Line, Progress, within},
    staging::{Staged, Staging},
};
use crate::persistence::Draft;

const CHUNK_LEN: usize = 256 * 1024;
/// When the loader is so far behind, the socket is left unread.
const QUEUED_CHUNK_COUNT_MAX: usize = 16;
const DELIMITER_LEN: usize = 40;

pub struct Downloaded {
    pub staged: Box<Staged>,
    /// The file, synced. A failing disk does not fail the download.
    pub copy: io::Result<Draft>,
}

/// Tells where the file ends.
enum Frame {
    Measured { missing_size: u64 },
    Delimited { delimiter: Vec<u8>, latest: Vec<u8> },
}

impl Frame {
    fn parse(header: &str) -> Option<Self> {
        match header.strip_prefix("$EOF:") {
            Some(delimiter) => (delimiter.len() == DELIMITER_LEN)
                .then(|| Self::Delimited { delimiter: delimiter.into(), latest: Vec::new() }),
            None => Some(Self::Measured { missing_size: header.strip_prefix('$')?.parse().ok()? }),
        }
    }

    /// How much may be read without running into the stream. None of that follows a delimiter
    /// until the replica has answered.
    fn room(&self) -> u64 {
        match self {
            Self::Measured { missing_size } => *missing_size,
            Self::Delimited { delimiter, latest } if delimiter == latest => 0,
            Self::Delimited { .. } => u64::MAX,
        }
    }

    fn pass(&mut self, chunk: &[u8]) {
        match self {
            Self::Measured { missing_size } => *missing_size -= chunk.len() as u64,
            Self::Delimited { latest, .. } => {
                latest.extend_from_slice(&chunk[chunk.len().saturating_sub(DELIMITER_LEN)..]);
                latest.drain(..latest.len().saturating_sub(DELIMITER_LEN));
            }
        }
    }
}

/// If it is dropped halfway, the thread finds the file cut short and frees what it has loaded.
pub async fn download(
    line: &mut Line,
    staging: Staging,
    copy_name: Option<PathBuf>,
    progress: &Cell<Progress>,
) -> Result<Downloaded, Failure> {
    let header = line.read_line().await?;
    let mut frame = Frame::parse(&header)
        .ok_or_else(|| Failure::passing(format!("the primary sent {header} for a snapshot")))?;
    let ((sender, queue), (report, outcome)) =
        (mpsc::channel(QUEUED_CHUNK_COUNT_MAX), oneshot::channel());
    let trailer_len = if let Frame::Delimited { .. } = frame { DELIMITER_LEN } else { 0 };
    thread::Builder::new().name("full-sync".into()).spawn(move || {
        let copy = match copy_name {
            Some(name) => Draft::create(&name),
            None => Err(io::Error::other("the log was off when the sync began")),
        };
        let mut input = Chunks { queue, current: Bytes::new(), copy };
        let staged = staging.load(&mut input);
        let _ = report
            .send(staged.map(|staged| Downloaded { staged, copy: input.finish(trailer_len) }));
    })?;

    let mut size = 0;
    while frame.room() > 0 {
        let (mut chunk, mut input) =
            (Vec::with_capacity(CHUNK_LEN), (&mut line.stream).take(frame.room()));
        if within(line.timeout, input.read_buf(&mut chunk)).await? == 0 {
            return Err(Failure::passing("the primary closed the connection during the snapshot"));
        }
        frame.pass(&chunk);
        size += chunk.len() as u64;
        progress.set(Progress::Downloading(size));
        if sender.send(chunk.into()).await.is_err() {
            break;
        }
        tokio::task::yield_now().await;
    }
    drop(sender);
    outcome.await.unwrap_or_else(|_| Err(Failure::Lasting("the loading thread died".into())))
}

struct Chunks {
    queue: mpsc::Receiver<Bytes>,
    current: Bytes,
    copy: io::Result<Draft>,
}

impl Chunks {
    fn receive(&mut self) -> Option<Bytes> {
        let chunk = self.queue.blocking_recv()?;
        if let Ok(copy) = &mut self.copy
            && let Err(error) = copy.write(&chunk)
        {
            self.copy = Err(error);
        }
        Some(chunk)
    }

    /// Waits for the delimiter, which is no part of the file.
    fn finish(mut self, trailer_len: usize) -> io::Result<Draft> {
        while self.receive().is_some() {}
        let mut copy = self.copy?;
        copy.file.set_len(copy.file.metadata()?.len().saturating_sub(trailer_len as u64))?;
        copy.sync().map(|()| copy)
    }
}

impl BufRead for Chunks {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.current.is_empty() {
            self.current = self.receive().unwrap_or_default();
        }
        Ok(&self.current)
    }

    fn consume(&mut self, len: usize) {
        self.current.advance(len);
    }
}

impl Read for Chunks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = Read::read(&mut self.fill_buf()?, buffer)?;
        self.consume(len);
        Ok(len)
    }
}
