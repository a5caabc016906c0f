//! Runs Cinnabar, Redis and Valkey side by side: `cargo bench --bench compare -- [options] [name...]`.
//!
//! A name picks the workloads and scenarios that start with it, such as `core/` or `core/get`.
//! A workload is one line of a file in `workloads/`; `workload.rs` gives the format. The files are
//! read at run time. A scenario measures something other than throughput, and is a function
//! listed in `scenarios/mod.rs`.
//!
//! The servers run on one core and the load on another. They take turns, a round each, and a
//! server's best round counts, so that noise from the machine hurts none of them in particular.

#[path = "../../tests/support/mod.rs"]
mod support;

mod contender;
mod load;
mod report;
mod scenarios;
mod template;
mod workload;

use std::time::Duration;

use clap::{Arg, ArgAction, Command, value_parser};
use contender::{Contender, Kind};
use load::{Limit, Load, Outcome};
use report::Report;
use workload::{Interface, Workload};

struct Options {
    names: Vec<String>,
    depths: Vec<usize>,
    rounds: usize,
    round_time: Duration,
    interface: Interface,
    kinds: &'static [Kind],
}

fn options() -> Options {
    let number = |name: &'static str, help: &'static str| {
        Arg::new(name).long(name).help(help).value_parser(value_parser!(usize))
    };
    let switch = |name: &'static str| Arg::new(name).long(name).action(ArgAction::SetTrue);
    let mut matches = Command::new("compare")
        .arg(
            Arg::new("name")
                .num_args(0..)
                .help("Beginnings of the names to run; `name$` is a whole name"),
        )
        .arg(
            number("depth", "Pipeline depths, in place of each workload's own")
                .value_delimiter(','),
        )
        .arg(number("rounds", "Rounds for each server").default_value("4"))
        .arg(number("millis", "Length of a round").default_value("400"))
        .arg(
            Arg::new("via")
                .long("via")
                .value_parser(["plain", "multi", "lua"])
                .default_value("plain"),
        )
        .arg(switch("no-peers").help("Run Cinnabar only, as for profiling"))
        .arg(switch("bench").hide(true))
        .get_matches();
    Options {
        names: matches.remove_many("name").into_iter().flatten().collect(),
        depths: matches.remove_many("depth").into_iter().flatten().collect(),
        rounds: matches.remove_one("rounds").unwrap(),
        round_time: Duration::from_millis(matches.remove_one::<usize>("millis").unwrap() as u64),
        interface: match &matches.remove_one::<String>("via").unwrap()[..] {
            "multi" => Interface::Transaction,
            "lua" => Interface::Script,
            _ => Interface::Plain,
        },
        kinds: if matches.get_flag("no-peers") { &Kind::ALL[..1] } else { &Kind::ALL },
    }
}

fn main() {
    let options = options();
    let is_wanted = |name: &str| {
        options.names.is_empty()
            || options.names.iter().any(|start| format!("{name}$").starts_with(start))
    };
    contender::pin(std::process::id(), contender::LOAD_CORE);
    let mut report = Report::default();
    for workload in workload::read_all().iter().filter(|workload| is_wanted(&workload.name)) {
        measure(workload, &options, &mut report);
    }
    report.summarize();
    for (name, scenario) in scenarios::ALL.iter().filter(|(name, _)| is_wanted(name)) {
        for kind in options.kinds {
            println!("{name:28} {:9} {}", kind.name(), scenario(*kind));
        }
    }
}

fn measure(workload: &Workload, options: &Options, report: &mut Report) {
    let kinds = if workload.has_peers { options.kinds } else { &Kind::ALL[..1] };
    let contenders: Vec<_> =
        kinds.iter().map(|kind| Contender::start(*kind, &workload.flags)).collect();
    for contender in contenders.iter().filter(|_| options.interface == Interface::Script) {
        contender.client().call_words(&["SCRIPT", "LOAD", workload::RELAY_SCRIPT]);
    }
    let empty_sizes: Vec<_> = contenders.iter().map(Contender::resident_size).collect();
    for requests in workload.fill() {
        contenders.iter().for_each(|contender| contender.fill(&requests));
    }
    let mut replicas = Vec::new();
    for (kind, primary) in kinds.iter().zip(&contenders) {
        for _ in 0..workload.replica_count {
            let replica = Contender::start_replica(*kind);
            replica.follow(primary);
            replicas.push(replica);
        }
    }
    if let Some(items) = workload.items {
        let per_item = |(contender, empty): (&Contender, _)| {
            (contender.settled_resident_size() - empty) as f64 / items as f64
        };
        report.memory(
            &workload.name,
            &contenders.iter().zip(empty_sizes).map(per_item).collect::<Vec<_>>(),
        );
    }
    for depth in if options.depths.is_empty() { &workload.depths } else { &options.depths } {
        let Some(requests) = workload.requests(*depth, options.interface) else { return };
        let connect = |contender| {
            Load::connect(contender, &requests, workload.connections)
                .with_subscribers(workload.subscribers.as_ref())
        };
        let mut loads: Vec<_> = contenders.iter().map(connect).collect();
        let mut best: Vec<Outcome> =
            loads.iter_mut().map(|load| load.run(Limit::Time(options.round_time))).collect();
        for _ in 1..options.rounds {
            for (load, best) in loads.iter_mut().zip(&mut best) {
                *best = best.or_better(load.run(Limit::Time(options.round_time)));
            }
        }
        for contender in contenders.iter().filter(|_| !replicas.is_empty()) {
            let full_count = contender.client().sync_counts()[0] as usize;
            assert_eq!(full_count, workload.replica_count, "a replica lost its link");
        }
        report.speed(&workload.name, *depth, &best);
    }
}
