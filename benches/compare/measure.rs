//! Takes workloads through their measurements, with the servers taking turns.

use std::{thread, time::Duration};

use crate::{
    contender::{Contender, Kind},
    floor,
    load::{Limit, Load, Outcome, Requests},
    report::Report,
    workload::{RELAY_SCRIPT, Way, Workload},
};

/// A virtual machine stops for a third of a millisecond a few times a second, which would decide
/// the 99.9th percentile of every long round.
const LATENCY_ROUNDS: usize = 31;
const LATENCY_ROUND_TIME: Duration = Duration::from_millis(100);

pub struct Plan {
    pub ways: Vec<Way>,
    pub rounds: usize,
    pub round_time: Duration,
    pub kinds: &'static [Kind],
}

impl Plan {
    /// The workloads must be able to share their servers.
    pub fn measure(&self, workloads: &[Workload], report: &mut Report) {
        let first = &workloads[0];
        let count_for = |workload: &Workload| workload.kinds.len().min(self.kinds.len());
        let kinds = &self.kinds[..workloads.iter().map(count_for).max().unwrap()];
        let servers: Vec<_> =
            kinds.iter().map(|kind| Contender::start(*kind, &first.flags)).collect();
        let empty_sizes: Vec<_> = servers.iter().map(Contender::resident_size).collect();
        for requests in first.fill() {
            servers.iter().for_each(|server| server.fill(&requests));
        }
        if let Some(items) = first.items {
            let per_item = |(server, empty): (&Contender, _)| {
                (server.settled_resident_size() - empty) as f64 / items as f64
            };
            let sizes: Vec<_> = servers.iter().zip(empty_sizes).map(per_item).collect();
            report.memory(&first.name, &sizes);
        }
        let mut replicas = Vec::new();
        for (kind, primary) in kinds.iter().zip(&servers) {
            primary.client().call_words(&["SCRIPT", "LOAD", RELAY_SCRIPT]);
            for _ in 0..first.replica_count {
                replicas.push(Contender::start_replica(*kind));
                replicas.last().unwrap().follow(primary);
            }
        }
        settle(&servers);
        for workload in workloads {
            self.measure_each_way(workload, &servers[..count_for(workload)], report);
        }
        for primary in servers.iter().filter(|_| !replicas.is_empty()) {
            let full_count = primary.client().sync_counts()[0] as usize;
            assert_eq!(full_count, first.replica_count, "a replica lost its link");
        }
    }

    fn measure_each_way(&self, workload: &Workload, servers: &[Contender], report: &mut Report) {
        let is_plain = |way: &Way| matches!(way, Way::Pipelined(_));
        for ways in self.ways.chunk_by(|a, b| is_plain(a) && is_plain(b)) {
            let Some(requests) = workload.requests(ways[0]) else { continue };
            for way in ways {
                let depth = way.depth().min(workload.depth_max);
                let connect = |server| connect(server, workload, &requests, depth);
                let mut loads: Vec<_> = servers.iter().map(connect).collect();
                let best = self.best_rounds(&mut loads);
                report.speed(&workload.name, *way, &best);
                if workload.has_floor && is_plain(way) {
                    drop(loads.split_off(1));
                    let floor = floor::start(requests.request_size(), best[0].reply_size);
                    let mut pair =
                        vec![loads.remove(0), self::connect(&floor, workload, &requests, depth)];
                    report.floor(&workload.name, depth, &self.best_rounds(&mut pair));
                }
                let top_rate = best[1..].iter().map(|peer| peer.per_second).max_by(f64::total_cmp);
                if let Some(top_rate) = top_rate.filter(|_| workload.has_latency && is_plain(way)) {
                    let mut loads: Vec<_> = servers.iter().map(connect).collect();
                    let rate = top_rate / 2.0;
                    report.latency(&workload.name, depth, rate, &tail_delays(&mut loads, rate));
                }
            }
        }
    }

    fn best_rounds(&self, loads: &mut [Load]) -> Vec<Outcome> {
        let limit = || Limit::Time(self.round_time);
        let mut best: Vec<_> = loads.iter_mut().map(|load| load.run(limit())).collect();
        for _ in 1..self.rounds {
            let rounds = best.into_iter().zip(&mut *loads);
            best = rounds.map(|(best, load)| best.or_better(load.run(limit()))).collect();
        }
        best
    }
}

/// Waits for what the servers do in the background after a fill, such as rehashing.
fn settle(servers: &[Contender]) {
    const SPAN: Duration = Duration::from_millis(300);
    let cpu_time = || servers.iter().map(Contender::cpu_time).sum::<Duration>();
    loop {
        let before = cpu_time();
        thread::sleep(SPAN);
        if cpu_time() - before < SPAN / 10 {
            return;
        }
    }
}

fn connect<'a>(
    server: &'a Contender,
    workload: &Workload,
    requests: &'a Requests,
    depth: usize,
) -> Load<'a> {
    Load::connect(server, requests, workload.connections)
        .at_depth(depth)
        .with_subscribers(workload.subscribers.as_ref())
}

/// Each server's 99.9th percentile in its median round, which a hiccup of the machine leaves alone.
fn tail_delays(loads: &mut [Load], per_second: f64) -> Vec<Duration> {
    let mut tails = vec![Vec::new(); loads.len()];
    for _ in 0..LATENCY_ROUNDS {
        for (load, tails) in loads.iter_mut().zip(&mut tails) {
            let outcome = load.run(Limit::Paced { time: LATENCY_ROUND_TIME, per_second });
            tails.push(outcome.delay_at(0.999));
        }
    }
    tails.iter_mut().map(|tails| *tails.select_nth_unstable(LATENCY_ROUNDS / 2).1).collect()
}
