//! The sockets that the settings ask the server to listen on.

use std::{
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    task::{Context, Poll, Waker},
    time::{Duration, Instant},
};

use super::connections::Connections;
use crate::{
    config::{Config, Port},
    engine::Engine,
    net::{Listener, Poller, Tls, Token},
};

const ACCEPTS_PER_TURN: usize = 128;
/// A handshake can take a millisecond, and the other clients wait for it.
const TLS_ACCEPTS_PER_TURN: usize = 2;
/// How long to stay away after `accept` fails, as it does when file descriptors run out.
const RETRY_DELAY: Duration = Duration::from_millis(100);

type Refusal = (&'static str, String);

pub struct Listeners {
    plain: Vec<Listener>,
    secure: Vec<Listener>,
    unix: Option<Listener>,
    tls: Option<Tls>,
    /// The settings that are in effect.
    applied: Config,
    waker: Waker,
    retry_at: Option<Instant>,
}

impl Listeners {
    /// With `port auto`, the port that was taken becomes the setting.
    pub fn open(poller: &Poller, config: &mut Config) -> io::Result<Self> {
        let _runtime = poller.enter();
        let tls = load_tls(config).map_err(io::Error::other)?;
        let (plain, secure) = open_ports(config)?;
        let open_unix = |path: &std::path::Path| {
            Listener::unix(path, config.unixsocketperm)
                .map_err(|error| failure(path.display(), error))
        };
        let unix = config.unixsocket.as_deref().map(open_unix).transpose()?;
        if plain.is_empty() && secure.is_empty() && unix.is_none() {
            return Err(io::Error::other("the settings give no address to listen on"));
        }
        let waker = poller.waker(Token::Listener);
        waker.wake_by_ref();
        Ok(Self { plain, secure, unix, tls, applied: config.clone(), waker, retry_at: None })
    }

    /// Giving any `tls-*` setting, even its old value, reads the certificates again.
    pub fn reconfigure(&mut self, poller: &Poller, config: &mut Config) -> Result<(), Refusal> {
        let (edit_count, edited) = config.latest_tls_edit();
        let refuse = |cause| {
            tracing::warn!("{cause}");
            (edited, "Unable to update TLS configuration. Check server logs.".into())
        };
        let is_edited = edit_count != self.applied.latest_tls_edit().0;
        let tls = is_edited.then(|| load_tls(config)).transpose().map_err(refuse)?;
        let addresses = |config: &Config| (config.bind.clone(), config.port, config.tls_port);
        if addresses(config) != addresses(&self.applied) {
            self.rebind(poller, config)?;
        }
        if let Some(tls) = tls {
            self.tls = tls;
        }
        self.applied = config.clone();
        Ok(())
    }

    pub fn applied(&self) -> &Config {
        &self.applied
    }

    fn rebind(&mut self, poller: &Poller, config: &mut Config) -> Result<(), Refusal> {
        let _runtime = poller.enter();
        self.waker.wake_by_ref();
        // The new addresses may overlap the old ones.
        (self.plain, self.secure) = Default::default();
        if let Ok(opened) = open_ports(config).inspect_err(|error| tracing::warn!("{error}")) {
            (self.plain, self.secure) = opened;
            return Ok(());
        }
        (self.plain, self.secure) = open_ports(&mut self.applied).unwrap_or_default();
        let port_refusal = "Unable to listen on this port. Check server logs.".into();
        Err(if config.port != self.applied.port {
            ("port", port_refusal)
        } else if config.tls_port != self.applied.tls_port {
            ("tls-port", port_refusal)
        } else {
            ("bind", "Failed to bind to specified addresses.".into())
        })
    }

    pub fn address(&self) -> Option<SocketAddr> {
        let mut address = self.plain.first()?.address()?;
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
        if let Some(address) = self.secure.first().and_then(Listener::address) {
            tracing::info!("Listening for TLS on port {}", address.port());
            tracing::info!("Ready to accept connections tls");
        }
        if self.unix.is_some() {
            tracing::info!("Ready to accept connections unix");
        }
    }

    pub fn time_to_retry(&self) -> Option<Duration> {
        self.retry_at.map(|time| time.saturating_duration_since(Instant::now()))
    }

    pub fn accept(&mut self, engine: &mut Engine, poller: &Poller, connections: &mut Connections) {
        let keepalive = Duration::from_secs(engine.config.tcp_keepalive);
        let was_failing = self.retry_at.take().is_some();
        let plain = self.plain.iter().chain(&self.unix).map(|listener| (listener, None));
        let secure =
            self.tls.iter().flat_map(|tls| self.secure.iter().map(move |it| (it, Some(tls))));
        for (listener, tls) in plain.chain(secure) {
            let count_max = if tls.is_some() { TLS_ACCEPTS_PER_TURN } else { ACCEPTS_PER_TURN };
            for count in 1..=count_max {
                let runtime = connections.next_runtime(poller);
                let _entered = runtime.enter();
                match listener.poll_accept(&mut Context::from_waker(&self.waker), keepalive) {
                    Poll::Pending => break,
                    Poll::Ready(Ok(mut accepted)) => {
                        if let Some(tls) = tls {
                            accepted = tls.wrap(accepted);
                        }
                        connections.add(engine, poller, accepted);
                    }
                    Poll::Ready(Err(error)) => {
                        if !was_failing {
                            tracing::warn!("Cannot accept a connection: {error}");
                        }
                        self.retry_at = Some(Instant::now() + RETRY_DELAY);
                        break;
                    }
                }
                if count == count_max {
                    self.waker.wake_by_ref();
                }
            }
        }
    }
}

fn load_tls(config: &Config) -> Result<Option<Tls>, String> {
    (config.tls_port != Port::Off).then(|| Tls::new(config)).transpose()
}

/// The listeners of `port`, and those of `tls-port`.
fn open_ports(config: &mut Config) -> io::Result<(Vec<Listener>, Vec<Listener>)> {
    let open = |port| open_tcp(&config.bind, port, config.tcp_backlog);
    Ok((open(&mut config.port)?, open(&mut config.tls_port)?))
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
