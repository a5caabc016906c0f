//! Opens a connection to another server without blocking.

use std::{io, os::fd::AsRawFd};

use tokio::net::TcpStream;

use super::{Accepted, TlsClient};

/// It must be polled with the [`Poller`](super::Poller)'s runtime entered.
pub async fn dial(host: &str, port: u16, tls: Option<TlsClient>) -> io::Result<Accepted> {
    let stream = TcpStream::connect((host, port)).await?;
    stream.set_nodelay(true)?;
    Ok(Accepted {
        descriptor: stream.as_raw_fd(),
        addresses: Some((stream.peer_addr()?, stream.local_addr()?)),
        stream: match tls {
            Some(tls) => tls.greet(host, stream).await?,
            None => Box::new(stream),
        },
    })
}
