//! The sockets that the settings ask the server to listen on.

use std::{
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    task::{Context, Poll, Waker},
    time::{Duration, Instant},
};

use crate::{
    config::{Config, Port},
    net::{Accepted, Listener, Poller, Token},
};

const ACCEPTS_PER_TURN: usize = 128;
/// How long to stay away after `accept` fails, as it does when file descriptors run out.
const RETRY_DELAY: Duration = Duration::from_millis(100);

pub struct Listeners {
    tcp: Vec<Listener>,
    unix: Option<Listener>,
    /// The settings that `tcp` was opened with.
    bound: (Vec<String>, Port),
    waker: Waker,
    retry_at: Option<Instant>,
}

impl Listeners {
    /// With `port auto`, the port that was taken becomes the setting.
    pub fn open(poller: &Poller, config: &mut Config) -> io::Result<Self> {
        let _runtime = poller.enter();
        let tcp = open_tcp(&config.bind, &mut config.port, config.tcp_backlog)?;
        let open_unix = |path: &std::path::Path| {
            Listener::unix(path, config.unixsocketperm)
                .map_err(|error| failure(path.display(), error))
        };
        let unix = config.unixsocket.as_deref().map(open_unix).transpose()?;
        if tcp.is_empty() && unix.is_none() {
            return Err(io::Error::other("the settings give no address to listen on"));
        }
        let waker = poller.waker(Token::Listener);
        waker.wake_by_ref();
        Ok(Self { tcp, unix, bound: (config.bind.clone(), config.port), waker, retry_at: None })
    }

    pub fn reconfigure(
        &mut self,
        poller: &Poller,
        config: &mut Config,
    ) -> Result<(), (&'static str, String)> {
        if (&config.bind, config.port) == (&self.bound.0, self.bound.1) {
            return Ok(());
        }
        let _runtime = poller.enter();
        self.waker.wake_by_ref();
        // The new addresses may overlap the old ones.
        self.tcp.clear();
        if let Ok(tcp) = open_tcp(&config.bind, &mut config.port, config.tcp_backlog)
            .inspect_err(|error| tracing::warn!("{error}"))
        {
            (self.tcp, self.bound) = (tcp, (config.bind.clone(), config.port));
            return Ok(());
        }
        self.tcp =
            open_tcp(&self.bound.0, &mut self.bound.1, config.tcp_backlog).unwrap_or_default();
        Err(match config.port == self.bound.1 {
            true => ("bind", "Failed to bind to specified addresses.".into()),
            false => ("port", "Unable to listen on this port. Check server logs.".into()),
        })
    }

    pub fn address(&self) -> Option<SocketAddr> {
        let mut address = self.tcp.first()?.address()?;
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() {
                Ipv4Addr::LOCALHOST.into()
            } else {
                Ipv6Addr::LOCALHOST.into()
            });
        }
        Some(address)
    }

    /// Container tooling waits for these lines.
    pub fn announce(&self) {
        if let Some(address) = self.address() {
            tracing::info!("Listening on port {}", address.port());
            tracing::info!("Ready to accept connections tcp");
        }
        if self.unix.is_some() {
            tracing::info!("Ready to accept connections unix");
        }
    }

    pub fn time_to_retry(&self) -> Option<Duration> {
        self.retry_at.map(|time| time.saturating_duration_since(Instant::now()))
    }

    pub fn accept(&mut self, keepalive: Duration, mut accepted: impl FnMut(Accepted)) {
        let was_failing = self.retry_at.take().is_some();
        for listener in self.tcp.iter().chain(&self.unix) {
            for count in 1..=ACCEPTS_PER_TURN {
                match listener.poll_accept(&mut Context::from_waker(&self.waker), keepalive) {
                    Poll::Pending => break,
                    Poll::Ready(Ok(connection)) => accepted(connection),
                    Poll::Ready(Err(error)) => {
                        if !was_failing {
                            tracing::warn!("Cannot accept a connection: {error}");
                        }
                        self.retry_at = Some(Instant::now() + RETRY_DELAY);
                        break;
                    }
                }
                if count == ACCEPTS_PER_TURN {
                    self.waker.wake_by_ref();
                }
            }
        }
    }
}

fn open_tcp(hosts: &[String], port: &mut Port, backlog: i32) -> io::Result<Vec<Listener>> {
    let mut listeners = Vec::new();
    let is_auto = *port == Port::Auto;
    for entry in hosts {
        let number = match *port {
            Port::Off => break,
            Port::Auto => 0,
            Port::Number(number) => number,
        };
        let optional_host = entry.strip_prefix('-');
        let host = optional_host.unwrap_or(entry);
        match Listener::tcp(host, number, backlog) {
            Ok(listener) => {
                *port = listener.address().map_or(*port, |address| Port::Number(address.port()));
                listeners.push(listener);
            }
            // A machine without IPv6 is no reason to fail, but a port that is taken is.
            Err(error)
                if optional_host.is_some()
                    && (is_auto || error.kind() != io::ErrorKind::AddrInUse) => {}
            Err(error) => return Err(failure(format_args!("{host} port {number}"), error)),
        }
    }
    Ok(listeners)
}

fn failure(place: impl std::fmt::Display, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot listen on {place}: {error}"))
}
