//! A connected socket that never blocks, with the output that it could not yet send.

use std::{
    collections::VecDeque,
    io::{self, IoSlice},
    pin::{Pin, pin},
    task::{Context, Poll, Waker},
};

use bytes::{Buf, Bytes};
use smallvec::SmallVec;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};

use crate::resp::Reply;

const READ_SIZE_MIN: usize = 4 * 1024;
/// How much one socket may move in a turn before the others get theirs.
const TURN_READ_SIZE: usize = 64 * 1024;
const TURN_WRITE_SIZE: usize = 1024 * 1024;
/// The most that one system call reads.
const READ_SIZE_MAX: usize = 1024 * 1024;
const SLICES_PER_WRITE: usize = 64;

pub trait Stream: AsyncRead + AsyncWrite + Unpin + Send {
    /// The common name in the client's verified certificate, once it has sent data.
    fn certified_name(&self) -> Option<Vec<u8>> {
        None
    }
}

impl Stream for tokio::net::TcpStream {}
impl Stream for tokio::net::UnixStream {}

pub struct Socket {
    stream: Box<dyn Stream>,
    /// Called when there is more to read, or room to write the backlog.
    waker: Waker,
    backlog: VecDeque<Bytes>,
    backlog_size: usize,
    /// The stream has taken bytes that it has not passed on, as TLS does.
    is_unflushed: bool,
    /// It carries the writes of all clients, so one client's share of a turn would not do.
    pub is_unrationed: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Received {
    pub size: usize,
    /// The peer will send no more.
    pub has_ended: bool,
}

/// What came of a write, and what is left.
pub struct Sent {
    pub size: usize,
    pub backlog_size: usize,
    pub backlog_chunk_count: usize,
    pub is_complete: bool,
    pub has_failed: bool,
}

impl Socket {
    pub fn new(stream: Box<dyn Stream>, waker: Waker) -> Self {
        waker.wake_by_ref();
        Self {
            stream,
            waker,
            backlog: VecDeque::new(),
            backlog_size: 0,
            is_unflushed: false,
            is_unrationed: false,
        }
    }

    pub fn has_sent_all(&self) -> bool {
        self.backlog.is_empty() && !self.is_unflushed
    }

    pub fn certified_name(&self) -> Option<Vec<u8>> {
        self.stream.certified_name()
    }

    /// Appends what has arrived to `buffer`, up to `size_max` bytes.
    pub fn receive(&mut self, buffer: &mut Vec<u8>, size_max: usize) -> Received {
        let (mut context, mut size) = (Context::from_waker(&self.waker), 0);
        while size < TURN_READ_SIZE.min(size_max) {
            let limit = READ_SIZE_MAX.min(size_max - size);
            buffer.reserve(READ_SIZE_MIN);
            // After a short read tokio knows the socket is drained, and says so without a system call.
            match pin!(self.stream.read_buf(&mut bytes::BufMut::limit(&mut *buffer, limit)))
                .poll(&mut context)
            {
                Poll::Ready(Ok(0) | Err(_)) => return Received { size, has_ended: true },
                Poll::Ready(Ok(read)) => size += read,
                Poll::Pending => return Received { size, has_ended: false },
            }
        }
        self.waker.wake_by_ref();
        Received { size, has_ended: false }
    }

    /// Takes all of `output`, sends what the socket will take, and returns that size.
    pub fn send(&mut self, output: &mut Reply) -> io::Result<usize> {
        let sent = self.write(output)?;
        if sent > 0 || self.is_unflushed {
            let mut context = Context::from_waker(&self.waker);
            self.is_unflushed = Pin::new(&mut self.stream).poll_flush(&mut context)?.is_pending();
        }
        Ok(sent)
    }

    /// Like [`Self::send`], with all that there is to tell of it.
    #[inline]
    pub fn deliver(&mut self, output: &mut Reply) -> Sent {
        let outcome = self.send(output);
        output.clear();
        Sent {
            has_failed: outcome.is_err(),
            size: outcome.unwrap_or(0),
            backlog_size: self.backlog_size,
            backlog_chunk_count: self.backlog.len(),
            is_complete: self.has_sent_all(),
        }
    }

    #[inline]
    fn write(&mut self, output: &mut Reply) -> io::Result<usize> {
        let mut context = Context::from_waker(&self.waker);
        let mut sent = 0;
        if let Some(bytes) =
            output.as_contiguous().filter(|bytes| self.backlog.is_empty() && !bytes.is_empty())
        {
            if let Poll::Ready(written) = Pin::new(&mut self.stream).poll_write(&mut context, bytes)
            {
                sent = written?;
            }
            if sent == bytes.len() {
                output.clear();
                return Ok(sent);
            }
        }
        self.backlog_size += output.len();
        if !output.is_empty() {
            output.drain_chunks(|chunk| self.backlog.push_back(chunk));
        }
        self.drop_from_backlog(sent);
        while !self.backlog.is_empty() {
            if sent >= TURN_WRITE_SIZE && !self.is_unrationed {
                self.waker.wake_by_ref();
                break;
            }
            let slices: SmallVec<[_; SLICES_PER_WRITE]> = self
                .backlog
                .iter()
                .take(SLICES_PER_WRITE)
                .map(|chunk| IoSlice::new(chunk))
                .collect();
            let mut context = Context::from_waker(&self.waker);
            let Poll::Ready(written) =
                Pin::new(&mut self.stream).poll_write_vectored(&mut context, &slices)?
            else {
                break;
            };
            drop(slices);
            self.drop_from_backlog(written);
            sent += written;
        }
        Ok(sent)
    }

    fn drop_from_backlog(&mut self, mut size: usize) {
        self.backlog_size -= size;
        while let Some(chunk) = self.backlog.pop_front_if(|chunk| chunk.len() <= size) {
            size -= chunk.len();
        }
        match self.backlog.front_mut() {
            Some(chunk) => chunk.advance(size),
            None => self.backlog = VecDeque::new(),
        }
    }
}
