//! A replica's way from no connection to the start of its primary's stream. It is one future,
//! which the loop polls, so no step of it holds up a client.

use std::{cell::Cell, io, path::PathBuf, rc::Rc, time::Duration};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

use super::{
    download::{Downloaded, download},
    history::Position,
    staging::Staging,
};
use crate::{
    config::{Address, Config},
    engine::Peer,
    net::{self, Stream, TlsClient},
    resp::encode_request,
};

const LINE_LEN_MAX: u64 = 4096;
/// Valkey sends hashes with deadlines only to a replica that names a version that has them.
const VALKEY_VERSION: &str = "9.1.0";

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Passing(#[from] io::Error),
    /// Trying again would end the same way.
    #[error("{0}")]
    Lasting(String),
}

impl Failure {
    pub fn passing(cause: impl Into<String>) -> Self {
        Self::Passing(io::Error::other(cause.into()))
    }
}

#[derive(Clone, Copy, Default)]
pub enum Progress {
    #[default]
    Connecting,
    Greeting,
    /// The primary has agreed to send a snapshot, and so much of it has come.
    Downloading(u64),
}

/// All that an attempt needs to know, as of its start.
pub struct Plan {
    pub primary: Address,
    pub tls: Option<TlsClient>,
    pub introduction: Vec<Vec<Vec<u8>>>,
    pub timeout: Duration,
    /// What the data here is a copy of, if anything.
    pub position: Option<Position>,
    /// The other server is a replica, and is asked to take over.
    pub is_failover: bool,
    pub staging: Staging,
    /// Where a snapshot is copied to, if the append log is on.
    pub copy_name: Option<PathBuf>,
    pub progress: Rc<Cell<Progress>>,
}

pub struct Joined {
    pub stream: BufReader<Box<dyn Stream>>,
    pub peer: Peer,
    pub descriptor: i32,
}

pub enum Start {
    /// The stream goes on where it broke off, perhaps under a new id.
    Continued(Option<String>),
    Snapshot(Position, Downloaded),
}

/// A connection on which no step may take longer than `repl-timeout`.
pub struct Line {
    pub stream: BufReader<Box<dyn Stream>>,
    pub timeout: Duration,
}

impl Line {
    /// Skips the empty lines by which a primary shows that it is alive.
    pub async fn read_line(&mut self) -> io::Result<String> {
        loop {
            let (mut line, mut input) = (Vec::new(), (&mut self.stream).take(LINE_LEN_MAX));
            within(self.timeout, input.read_until(b'\n', &mut line)).await?;
            if !line.ends_with(b"\n") {
                return Err(io::Error::other("the primary closed the connection"));
            }
            if !line.trim_ascii().is_empty() {
                return Ok(line.trim_ascii().escape_ascii().to_string().replace("\\'", "'"));
            }
        }
    }

    async fn ask(&mut self, words: &[Vec<u8>]) -> io::Result<String> {
        let mut request = Vec::new();
        encode_request(&mut request, words);
        within(self.timeout, self.stream.write_all(&request)).await?;
        within(self.timeout, self.stream.flush()).await?;
        self.read_line().await
    }
}

pub async fn within<T>(
    limit: Duration,
    step: impl Future<Output = io::Result<T>>,
) -> io::Result<T> {
    let silent = |_| io::Error::other("the primary was silent past repl-timeout");
    tokio::time::timeout(limit, step).await.map_err(silent)?
}

/// The requests that come before PSYNC.
pub fn introduction(config: &Config) -> Vec<Vec<Vec<u8>>> {
    let mut requests = Vec::new();
    if !config.masterauth.is_empty() {
        let user = Some(config.masteruser.clone()).filter(|user| !user.is_empty());
        requests.push(
            [Some("AUTH".into()), user, Some(config.masterauth.clone())]
                .into_iter()
                .flatten()
                .collect(),
        );
    }
    let is_reached_by_tls = config.tls_replication && config.tls_port.number() != 0;
    let own_port = if is_reached_by_tls { config.tls_port } else { config.port };
    let port = match config.replica_announce_port {
        0 => own_port.number(),
        announced => announced,
    };
    requests.push(words(&["REPLCONF", "listening-port", &port.to_string()]));
    if !config.replica_announce_ip.is_empty() {
        requests.push(vec![
            "REPLCONF".into(),
            "ip-address".into(),
            config.replica_announce_ip.clone(),
        ]);
    }
    requests.push(words(&["REPLCONF", "capa", "eof", "capa", "psync2"]));
    requests.push(words(&["REPLCONF", "version", VALKEY_VERSION]));
    requests
}

pub async fn join(plan: Plan) -> Result<(Joined, Start), Failure> {
    let Plan { primary, tls, timeout, progress, .. } = plan;
    let dialed = within(timeout, net::dial(&primary.host, primary.port, tls)).await?;
    progress.set(Progress::Greeting);
    let mut line = Line { stream: BufReader::new(dialed.stream), timeout };
    for request in &plan.introduction {
        // A primary may not know an option of REPLCONF, and does without it.
        let answer = line.ask(request).await?;
        if request[0] == b"AUTH" && !answer.starts_with('+') {
            return Err(Failure::passing(format!("the primary refuses masterauth: {answer}")));
        }
    }

    let mut psync = match &plan.position {
        Some(Position { id, offset }) => words(&["PSYNC", id, &(offset + 1).to_string()]),
        None => words(&["PSYNC", "?", "-1"]),
    };
    psync.extend(plan.is_failover.then(|| "FAILOVER".into()));
    let answer = line.ask(&psync).await?;
    let refused = || Failure::passing(format!("the primary answers PSYNC with {answer}"));
    let start = match answer.split(' ').collect::<Vec<_>>()[..] {
        ["+CONTINUE"] if plan.position.is_some() => Start::Continued(None),
        ["+CONTINUE", id] if plan.position.is_some() => Start::Continued(Some(id.into())),
        ["+FULLRESYNC", id, offset] => {
            let offset = offset.parse::<i64>().ok().and_then(|it| it.try_into().ok());
            let position = Position { id: id.into(), offset: offset.ok_or_else(refused)? };
            tracing::info!("Full sync from {primary}");
            progress.set(Progress::Downloading(0));
            Start::Snapshot(
                position,
                download(&mut line, plan.staging, plan.copy_name, &progress).await?,
            )
        }
        _ => return Err(refused()),
    };
    let peer = dialed.addresses.map_or(Peer::Unix, |(remote, local)| Peer::Tcp { remote, local });
    Ok((Joined { stream: line.stream, peer, descriptor: dialed.descriptor }, start))
}

fn words(texts: &[&str]) -> Vec<Vec<u8>> {
    texts.iter().map(|text| text.as_bytes().into()).collect()
}
