//! Listening sockets: TCP over IPv4 and IPv6, and Unix.

use std::{
    fs, io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs},
    os::{
        fd::AsRawFd,
        unix::fs::{FileTypeExt, PermissionsExt},
    },
    path::{Path, PathBuf},
    task::{Context, Poll, ready},
    time::Duration,
};

use socket2::{Domain, SockRef, TcpKeepalive, Type};
use tokio::net::{TcpListener, UnixListener};

use super::socket::Stream;

pub enum Listener {
    Tcp(TcpListener),
    Unix(UnixListener, PathBuf),
}

pub struct Accepted {
    pub stream: Box<dyn Stream>,
    pub descriptor: i32,
    /// The remote address and the local one, unless it is a Unix socket.
    pub addresses: Option<(SocketAddr, SocketAddr)>,
}

impl Listener {
    /// `host` is an address, a name, `*` for all of IPv4 or `::*` for all of IPv6.
    pub fn tcp(host: &str, port: u16, backlog: i32) -> io::Result<Self> {
        let address = match host {
            "*" => (Ipv4Addr::UNSPECIFIED, port).into(),
            "::*" => (Ipv6Addr::UNSPECIFIED, port).into(),
            _ => (host, port).to_socket_addrs()?.min().ok_or(io::ErrorKind::AddrNotAvailable)?,
        };
        let socket = socket2::Socket::new(Domain::for_address(address), Type::STREAM, None)?;
        if address.is_ipv6() {
            socket.set_only_v6(true)?;
        }
        socket.set_reuse_address(true)?;
        socket.set_nonblocking(true)?;
        socket.bind(&address.into())?;
        socket.listen(backlog)?;
        TcpListener::from_std(socket.into()).map(Self::Tcp)
    }

    /// Replaces a socket that an earlier server left behind, but no other kind of file.
    pub fn unix(path: &Path, permissions: u32) -> io::Result<Self> {
        let is_socket = fs::metadata(path).is_ok_and(|metadata| metadata.file_type().is_socket());
        if is_socket && std::os::unix::net::UnixStream::connect(path).is_err() {
            fs::remove_file(path)?;
        }
        let listener = Self::Unix(UnixListener::bind(path)?, path.into());
        if permissions != 0 {
            fs::set_permissions(path, fs::Permissions::from_mode(permissions))?;
        }
        Ok(listener)
    }

    pub fn address(&self) -> Option<SocketAddr> {
        match self {
            Self::Tcp(listener) => listener.local_addr().ok(),
            Self::Unix(..) => None,
        }
    }

    pub fn poll_accept(
        &self,
        context: &mut Context,
        keepalive: Duration,
    ) -> Poll<io::Result<Accepted>> {
        Poll::Ready(Ok(match self {
            Self::Tcp(listener) => {
                let (stream, remote) = ready!(listener.poll_accept(context))?;
                stream.set_nodelay(true)?;
                if !keepalive.is_zero() {
                    // Linux refuses longer times.
                    let time = keepalive.min(Duration::from_secs(i16::MAX as u64));
                    let probes = TcpKeepalive::new()
                        .with_time(time)
                        .with_interval((time / 3).max(Duration::from_secs(1)));
                    SockRef::from(&stream).set_tcp_keepalive(&probes.with_retries(3))?;
                }
                Accepted {
                    descriptor: stream.as_raw_fd(),
                    addresses: Some((remote, stream.local_addr()?)),
                    stream: Box::new(stream),
                }
            }
            Self::Unix(listener, _) => {
                let (stream, _) = ready!(listener.poll_accept(context))?;
                Accepted {
                    descriptor: stream.as_raw_fd(),
                    addresses: None,
                    stream: Box::new(stream),
                }
            }
        }))
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if let Self::Unix(_, path) = self {
            let _ = fs::remove_file(path);
        }
    }
}
