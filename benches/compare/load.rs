//! The load: connections that each send a batch of encoded requests and wait for its replies.

use std::{
    collections::VecDeque,
    io::{ErrorKind, Read, Write},
    mem,
    net::TcpStream,
    ops::Range,
    os::fd::AsRawFd,
    thread,
    time::{Duration, Instant},
};

use mio::{Events, Interest, Poll, Token, unix::SourceFd};
use rand::{SeedableRng, rngs::SmallRng};

use crate::{contender::Contender, support::encode, template::Template};

/// How many commands make a transaction, at least.
const TRANSACTION_LEN: usize = 4;
const FILLING_DEPTH: usize = 256;

/// Encoded requests, in units that are never split: one rendering of a template, or a transaction.
pub struct Requests {
    bytes: Vec<u8>,
    /// Where each unit starts, and where the last one ends.
    bounds: Vec<usize>,
    commands_per_unit: usize,
    replies_per_unit: usize,
}

impl Requests {
    pub fn filling(template: &str, count: usize) -> Self {
        Self::render(&Template::parse(template), count as u64, usize::MAX, false)
    }

    /// Renders the template `count` times, or until `size_max`.
    pub fn render(template: &Template, count: u64, size_max: usize, in_transactions: bool) -> Self {
        let (mut bytes, mut bounds) = (Vec::new(), vec![0]);
        let mut rng = SmallRng::seed_from_u64(count);
        let (per_unit, [opening, closing]) = if in_transactions {
            (
                TRANSACTION_LEN.div_ceil(template.command_count()),
                [["MULTI"], ["EXEC"]].map(|words| encode(&words)),
            )
        } else {
            (1, Default::default())
        };
        for first in (0..count).step_by(per_unit) {
            bytes.extend(&opening);
            (first..)
                .take(per_unit)
                .for_each(|number| template.render(number, &mut rng, &mut bytes));
            bytes.extend(&closing);
            bounds.push(bytes.len());
            if bytes.len() > size_max {
                break;
            }
        }
        let commands_per_unit = per_unit * template.command_count();
        let replies_per_unit = commands_per_unit + 2 * usize::from(in_transactions);
        Self { bytes, bounds, commands_per_unit, replies_per_unit }
    }

    /// Of each request, if all are alike.
    pub fn request_size(&self) -> usize {
        assert_eq!(self.bytes.len(), self.bounds[1] * self.unit_count(), "sizes differ");
        self.bounds[1]
    }

    fn unit_count(&self) -> usize {
        self.bounds.len() - 1
    }
}

pub enum Limit<'a> {
    Time(Duration),
    /// Batches are due at even intervals, and one that is sent late counts as delayed.
    Paced {
        time: Duration,
        per_second: f64,
    },
    OnePass,
    /// For as long as this returns true.
    While(&'a dyn Fn() -> bool),
}

#[derive(Clone)]
pub struct Outcome {
    pub per_second: f64,
    pub cpu_nanos: f64,
    pub reply_size: usize,
    /// From when each batch was due to its last reply.
    pub delays: Vec<Duration>,
}

impl Outcome {
    pub fn or_better(self, other: Self) -> Self {
        if other.cpu_nanos < self.cpu_nanos { other } else { self }
    }

    /// The delay that this share of the batches did not exceed.
    pub fn delay_at(&self, share: f64) -> Duration {
        let rank = ((self.delays.len() - 1) as f64 * share) as usize;
        *self.delays.clone().select_nth_unstable(rank).1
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
    received_size: usize,
}

pub struct Load<'a> {
    server: &'a Contender,
    requests: &'a Requests,
    units_per_batch: usize,
    /// Counts on through every pass over the requests.
    next_unit: usize,
    connections: Vec<Connection>,
    poll: Poll,
}

impl<'a> Load<'a> {
    pub fn connect(server: &'a Contender, requests: &'a Requests, count: usize) -> Self {
        let mut load = Self {
            server,
            requests,
            units_per_batch: FILLING_DEPTH.div_ceil(requests.commands_per_unit),
            next_unit: 0,
            connections: Vec::new(),
            poll: Poll::new().unwrap(),
        };
        (0..count).for_each(|_| load.add(None));
        load
    }

    pub fn at_depth(mut self, depth: usize) -> Self {
        self.units_per_batch = depth.div_ceil(self.requests.commands_per_unit);
        self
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
            received_size: 0,
        });
    }

    pub fn run(&mut self, limit: Limit) -> Outcome {
        let (mut events, mut buffer) = (Events::with_capacity(1024), vec![0; 256 * 1024]);
        let mut delays = Vec::with_capacity(1 << 20);
        let mut idle: VecDeque<_> = (0..self.connections.len())
            .filter(|index| !self.connections[*index].is_subscriber)
            .collect();
        let (sender_count, first_unit) = (idle.len(), self.next_unit);
        let (cpu_before, started) = (self.server.cpu_time(), Instant::now());
        let mut command_count = 0;
        let mut goes_on = true;
        while goes_on || idle.len() < sender_count {
            while goes_on && let Some(&index) = idle.front() {
                let now = Instant::now();
                let mut due = now;
                goes_on = match limit {
                    Limit::Time(time) => now - started < time,
                    Limit::Paced { time, per_second } => {
                        due = started + Duration::from_secs_f64(command_count as f64 / per_second);
                        due - started < time
                    }
                    Limit::OnePass => self.next_unit < self.requests.unit_count(),
                    Limit::While(holds) => holds(),
                };
                if !goes_on || due > now {
                    break;
                }
                idle.pop_front();
                self.send_batch(index, due);
                command_count = (self.next_unit - first_unit) * self.requests.commands_per_unit;
            }
            // A paced load spins, as no timer is exact enough.
            let waits = idle.is_empty() || (!goes_on && idle.len() < sender_count);
            match self.poll.poll(&mut events, (!waits).then_some(Duration::ZERO)) {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                outcome => outcome.unwrap(),
            }
            for event in &events {
                let connection = &mut self.connections[event.token().0];
                connection.send(&self.requests.bytes);
                if event.is_readable() && connection.receive(&mut buffer) {
                    delays.push(connection.sent_at.elapsed());
                    idle.push_back(event.token().0);
                }
            }
        }
        let time = started.elapsed();
        // The kernel's count for a thread that is still running may be a whole tick behind.
        thread::sleep(Duration::from_millis(1));
        let cpu = self.server.cpu_time() - cpu_before;
        let received = self.connections.iter_mut().map(|each| mem::take(&mut each.received_size));
        delays.shrink_to_fit();
        Outcome {
            per_second: command_count as f64 / time.as_secs_f64(),
            cpu_nanos: cpu.as_nanos() as f64 / command_count as f64,
            reply_size: received.sum::<usize>() / command_count.max(1),
            delays,
        }
    }

    fn send_batch(&mut self, index: usize, due: Instant) {
        let Requests { bytes, bounds, replies_per_unit, .. } = self.requests;
        let first = self.next_unit % self.requests.unit_count();
        let end = self.requests.unit_count().min(first + self.units_per_batch);
        self.next_unit += end - first;
        let connection = &mut self.connections[index];
        connection.unsent = bounds[first]..bounds[end];
        connection.awaited = (end - first) * replies_per_unit;
        connection.sent_at = due;
        connection.send(bytes);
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
                self.received_size += len;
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
