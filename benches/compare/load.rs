//! The load: connections that each send a batch of encoded requests and wait for its replies.

use std::{
    io::{ErrorKind, Read, Write},
    net::TcpStream,
    ops::Range,
    os::fd::AsRawFd,
    time::{Duration, Instant},
};

use mio::{Events, Interest, Poll, Token, unix::SourceFd};
use rand::{SeedableRng, rngs::SmallRng};

use crate::{contender::Contender, support::encode, template::Template};

struct Batch {
    bytes: Range<usize>,
    command_count: usize,
    reply_count: usize,
}

pub struct Requests {
    bytes: Vec<u8>,
    batches: Vec<Batch>,
}

impl Requests {
    pub fn filling(template: &str, count: usize) -> Self {
        Self::render(&Template::parse(template, ""), count as u64, usize::MAX, 256, false)
    }

    /// Renders the template `count` times, or until `size_max`, in batches of about `depth` commands.
    pub fn render(
        template: &Template,
        count: u64,
        size_max: usize,
        depth: usize,
        is_transaction: bool,
    ) -> Self {
        let (mut bytes, mut batches, mut rng) =
            (Vec::new(), Vec::new(), SmallRng::seed_from_u64(count));
        let per_batch = depth.div_ceil(template.command_count());
        for first in (0..count).step_by(per_batch) {
            let (start, numbers) = (bytes.len(), first..count.min(first + per_batch as u64));
            let command_count = numbers.clone().count() * template.command_count();
            bytes.extend(is_transaction.then(|| encode(&["MULTI"])).into_iter().flatten());
            numbers.for_each(|number| template.render(number, &mut rng, &mut bytes));
            bytes.extend(is_transaction.then(|| encode(&["EXEC"])).into_iter().flatten());
            batches.push(Batch {
                bytes: start..bytes.len(),
                command_count,
                reply_count: command_count + 2 * usize::from(is_transaction),
            });
            if bytes.len() > size_max {
                break;
            }
        }
        Self { bytes, batches }
    }
}

pub enum Limit<'a> {
    Time(Duration),
    OnePass,
    /// For as long as this returns true.
    While(&'a dyn Fn() -> bool),
}

#[derive(Clone, Copy)]
pub struct Outcome {
    pub per_second: f64,
    pub cpu_nanos: f64,
    /// From sending a batch to its last reply.
    pub p99: Duration,
    pub longest: Duration,
}

impl Outcome {
    pub fn or_better(self, other: Self) -> Self {
        if other.cpu_nanos < self.cpu_nanos { other } else { self }
    }
}

struct Connection {
    socket: TcpStream,
    unsent: Range<usize>,
    sent_at: Instant,
    /// Values still to come, elements included; and what is left of the current line or bulk.
    awaited: usize,
    partial_line: Vec<u8>,
    to_skip: usize,
    is_subscriber: bool,
}

pub struct Load<'a> {
    server: &'a Contender,
    requests: &'a Requests,
    next_batch: usize,
    connections: Vec<Connection>,
    poll: Poll,
}

impl<'a> Load<'a> {
    pub fn connect(server: &'a Contender, requests: &'a Requests, count: usize) -> Self {
        let mut load = Self {
            server,
            requests,
            next_batch: 0,
            connections: Vec::new(),
            poll: Poll::new().unwrap(),
        };
        (0..count).for_each(|_| load.add(None));
        load
    }

    pub fn with_subscribers(mut self, subscribers: Option<&(usize, String)>) -> Self {
        if let Some((count, command)) = subscribers {
            (0..*count).for_each(|_| self.add(Some(command)));
        }
        self
    }

    fn add(&mut self, subscription: Option<&str>) {
        let mut client = self.server.client();
        client.call(subscription.unwrap_or("PING"));
        let socket = client.0.into_inner();
        socket.set_nonblocking(true).unwrap();
        let interest = Interest::READABLE | Interest::WRITABLE;
        self.poll
            .registry()
            .register(&mut SourceFd(&socket.as_raw_fd()), Token(self.connections.len()), interest)
            .unwrap();
        let (sent_at, is_subscriber) = (Instant::now(), subscription.is_some());
        self.connections.push(Connection {
            socket,
            unsent: 0..0,
            sent_at,
            awaited: 0,
            partial_line: Vec::new(),
            to_skip: 0,
            is_subscriber,
        });
    }

    pub fn run(&mut self, limit: Limit) -> Outcome {
        let (mut events, mut buffer, mut latencies) =
            (Events::with_capacity(1024), vec![0; 256 * 1024], Vec::new());
        let (cpu_before, started) = (self.server.cpu_time(), Instant::now());
        let (mut command_count, mut in_flight) = (0, 0);
        let mut idle: Vec<_> = (0..self.connections.len())
            .filter(|index| !self.connections[*index].is_subscriber)
            .collect();
        loop {
            for index in idle.drain(..) {
                let now = Instant::now();
                let goes_on = match limit {
                    Limit::Time(time) => now - started < time,
                    Limit::OnePass => self.next_batch < self.requests.batches.len(),
                    Limit::While(holds) => holds(),
                };
                if goes_on {
                    let batch =
                        &self.requests.batches[self.next_batch % self.requests.batches.len()];
                    (self.next_batch, command_count, in_flight) =
                        (self.next_batch + 1, command_count + batch.command_count, in_flight + 1);
                    let connection = &mut self.connections[index];
                    (connection.unsent, connection.awaited, connection.sent_at) =
                        (batch.bytes.clone(), batch.reply_count, now);
                    connection.send(&self.requests.bytes);
                }
            }
            if in_flight == 0 {
                break;
            }
            match self.poll.poll(&mut events, None) {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                outcome => outcome.unwrap(),
            }
            for event in &events {
                let connection = &mut self.connections[event.token().0];
                connection.send(&self.requests.bytes);
                if event.is_readable() && connection.receive(&mut buffer) {
                    latencies.push(connection.sent_at.elapsed());
                    in_flight -= 1;
                    idle.push(event.token().0);
                }
            }
        }
        let (time, cpu) = (started.elapsed(), self.server.cpu_time() - cpu_before);
        latencies.sort();
        Outcome {
            per_second: command_count as f64 / time.as_secs_f64(),
            cpu_nanos: cpu.as_nanos() as f64 / command_count as f64,
            p99: latencies.get(latencies.len() * 99 / 100).copied().unwrap_or_default(),
            longest: latencies.last().copied().unwrap_or_default(),
        }
    }
}

impl Connection {
    fn send(&mut self, bytes: &[u8]) {
        while !self.unsent.is_empty() {
            match self.socket.write(&bytes[self.unsent.clone()]) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => return,
                written => self.unsent.start += written.unwrap(),
            }
        }
    }

    /// Returns whether this completes the batch.
    fn receive(&mut self, buffer: &mut [u8]) -> bool {
        loop {
            let len = match self.socket.read(buffer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => return false,
                read => read.ok().filter(|len| *len > 0).expect("the server closed a connection"),
            };
            if !self.is_subscriber {
                self.count_values(&buffer[..len]);
                if self.awaited == 0 && self.to_skip == 0 {
                    return true;
                }
            }
            if len < buffer.len() {
                return false;
            }
        }
    }

    fn count_values(&mut self, mut bytes: &[u8]) {
        loop {
            let skipped = self.to_skip.min(bytes.len());
            (bytes, self.to_skip) = (&bytes[skipped..], self.to_skip - skipped);
            let Some(len) = bytes.iter().position(|byte| *byte == b'\n') else {
                return self.partial_line.extend(bytes);
            };
            let mut line = bytes.split_off(..=len).unwrap();
            if !self.partial_line.is_empty() {
                self.partial_line.extend(line);
                line = &self.partial_line;
            }
            let number = || {
                line[1..line.len() - 2]
                    .iter()
                    .fold(0, |number, digit| number * 10 + usize::from(digit - b'0'))
            };
            match line {
                [b'-', ..] => panic!("the server replied {}", String::from_utf8_lossy(line)),
                [_, b'-', ..] => {}
                [b'$', ..] => self.to_skip = number() + 2,
                [b'*', ..] => self.awaited += number(),
                _ => {}
            }
            self.awaited -= 1;
            self.partial_line.clear();
        }
    }
}
