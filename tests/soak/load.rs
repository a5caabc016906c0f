//! The clients. One thread plays them all, so each knows what the others have done.

use std::{net::SocketAddr, time::Duration};

use rand::{SeedableRng, rngs::SmallRng, seq::IndexedRandom};

use crate::{
    support::{Client, Value},
    templates::{self, CACHE_WRITE, FAREWELLS, LIBRARY, READS, WRITES},
};

pub const PATIENCE: Duration = Duration::from_secs(900);
const WORKER_COUNT: usize = 6;
const PIPELINE_LEN: usize = 16;

pub fn connect(address: SocketAddr) -> Client {
    let client = Client::connect(address);
    client.0.get_ref().set_read_timeout(Some(PATIENCE)).unwrap();
    client
}

pub struct Load {
    primary: SocketAddr,
    workers: [Client; WORKER_COUNT],
    replica_reader: Client,
    subscriber: Client,
    waiter: Client,
    rng: SmallRng,
}

impl Load {
    pub fn new([primary, replica]: [SocketAddr; 2]) -> Self {
        let [mut subscriber, mut waiter] = [primary; 2].map(connect);
        subscriber.call_each(&["SUBSCRIBE news", "PSUBSCRIBE __keyevent@0__:*"]);
        assert_eq!(waiter.call_words(&["FUNCTION", "LOAD", LIBRARY]).text(), "soak");
        Self {
            primary,
            workers: [primary; WORKER_COUNT].map(connect),
            replica_reader: connect(replica),
            subscriber,
            waiter,
            rng: SmallRng::seed_from_u64(1),
        }
    }

    pub fn fill_cache(&mut self) {
        let count = send(&mut self.workers[0], &[CACHE_WRITE], 500, &mut self.rng);
        expect_no_error(&mut self.workers[0], count);
    }

    pub fn run_round(&mut self) {
        let Self { workers, replica_reader, rng, .. } = self;
        let clients = workers.iter_mut().zip([WRITES, WRITES, READS].into_iter().cycle());
        let sent: Vec<_> = clients
            .chain([(replica_reader, READS)])
            .map(|(client, templates)| (send(client, templates, PIPELINE_LEN, rng), client))
            .collect();
        sent.into_iter().for_each(|(count, client)| expect_no_error(client, count));
        self.publish();
        self.hand_over();

        let mut visitor = connect(self.primary);
        send(&mut visitor, FAREWELLS, 1, &mut self.rng);
        expect_no_error(&mut visitor, 1);
    }

    /// The subscriber also gets the events of expiry and eviction.
    fn publish(&mut self) {
        self.workers[0].expect("PUBLISH news hello", ":1");
        while self.subscriber.read().items()[0].text() != "message" {}
    }

    fn hand_over(&mut self) {
        let (pop, push) = *[
            ("BLPOP queue 0", "RPUSH queue job"),
            ("BZPOPMIN delayed 0", "ZADD delayed 1 job"),
            ("XREAD BLOCK 0 STREAMS feed $", "XADD feed MAXLEN 10 * job 1"),
        ]
        .choose(&mut self.rng)
        .unwrap();
        send(&mut self.waiter, &[&format!("CLIENT ID; {pop}")], 1, &mut self.rng);
        let question = format!("CLIENT LIST ID {}", self.waiter.read().integer());
        while !self.workers[0].call(&question).text().contains("flags=b") {}
        self.workers[0].call_each(&[push]);
        let reply = self.waiter.read();
        assert!(reply.to_string().contains("job"), "{pop}: {reply}");
    }
}

/// Sends `count` of the templates at once, and returns how many commands that made.
fn send(client: &mut Client, templates: &[&str], count: usize, rng: &mut SmallRng) -> usize {
    let mut requests = Vec::new();
    let expand = |_| templates::expand(templates.choose(rng).unwrap(), rng, &mut requests);
    let command_count = (0..count).map(expand).sum();
    client.write(&requests);
    command_count
}

fn expect_no_error(client: &mut Client, count: usize) {
    fn has_error(reply: &Value) -> bool {
        reply.is_error() || matches!(reply, Value::Many(_, items) if items.iter().any(has_error))
    }
    for reply in (0..count).map(|_| client.read()) {
        assert!(!has_error(&reply), "{reply}");
    }
}
