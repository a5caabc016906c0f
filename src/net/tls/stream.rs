//! A TLS connection that passes for a plain one from the moment it is accepted.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    task::{Context, Poll, Waker, ready},
};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_rustls::{Accept, server};

use super::certificate::common_name;
use crate::net::socket::Stream;

type Open = server::TlsStream<Box<dyn Stream>>;

pub enum TlsStream {
    Greeting(Accept<Box<dyn Stream>>),
    Open(Open),
    Failed,
}

impl TlsStream {
    /// Only a refusal is written before the handshake, and a refused client is not waited for.
    fn open(&mut self) -> io::Result<Pin<&mut Open>> {
        match self {
            Self::Open(stream) => Ok(Pin::new(stream)),
            _ => Err(io::ErrorKind::NotConnected.into()),
        }
    }
}

impl Stream for TlsStream {
    fn certified_name(&self) -> Option<Vec<u8>> {
        let Self::Open(stream) = self else { return None };
        common_name(stream.get_ref().1.peer_certificates()?.first()?)
    }
}

impl AsyncRead for TlsStream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        if let Self::Greeting(handshake) = &mut *self {
            *self = match ready!(Pin::new(handshake).poll(context)) {
                Ok(stream) => Self::Open(stream),
                Err(error) => {
                    tracing::debug!("A TLS handshake failed: {error}");
                    Self::Failed
                }
            };
        }
        self.open()?.poll_read(context, buffer)
    }
}

impl AsyncWrite for TlsStream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.open()?.poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        slices: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        self.open()?.poll_write_vectored(context, slices)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.open()?.poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.open()?.poll_shutdown(context)
    }
}

/// Says goodbye if the socket has room, so that the client can tell the end from an attack.
impl Drop for TlsStream {
    fn drop(&mut self) {
        let _ = Pin::new(self).poll_shutdown(&mut Context::from_waker(Waker::noop()));
    }
}
