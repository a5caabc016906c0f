//! Runs Cinnabar, Redis and Valkey side by side: `cargo bench --bench compare -- [options] [name...]`.
//!
//! A name picks the workloads and scenarios that start with it, such as `string/` or `string/get`.
//! A workload is one line of a file in `workloads/`; `workload.rs` gives the format. The files are
//! read at run time. A scenario measures something other than throughput, and is a function
//! listed in `scenarios/mod.rs`.
//!
//! The servers run on one core and the load on another. They take turns, a round each, and a
//! server's best round counts, so that noise from the machine hurts none of them in particular.

#[path = "../../tests/support/mod.rs"]
mod support;

mod chart;
mod contender;
mod floor;
mod load;
mod measure;
mod report;
mod scenarios;
mod template;
mod workload;

use std::time::Duration;

use clap::{Arg, ArgAction, Command, value_parser};
use contender::Kind;
use measure::Plan;
use report::Report;
use workload::{Way, Workload};

struct Options {
    names: Vec<String>,
    plan: Plan,
    publishes: bool,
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
            Arg::new("ways")
                .long("ways")
                .help("How to send commands: pipeline depths, `multi` or `lua`")
                .value_parser(value_parser!(Way))
                .value_delimiter(',')
                .default_value("64"),
        )
        .arg(number("rounds", "Rounds for each server").default_value("3"))
        .arg(number("millis", "Length of a round").default_value("100"))
        .arg(switch("sweep").help("Run the families of data commands"))
        .arg(switch("publish").help("Write the results to the table and the chart in docs/"))
        .arg(switch("no-peers").help("Run Cinnabar only, as for profiling"))
        .arg(switch("bench").hide(true))
        .get_matches();
    let mut names: Vec<String> = matches.remove_many("name").into_iter().flatten().collect();
    if matches.get_flag("sweep") {
        names.extend(report::FAMILIES.map(|family| format!("{family}/")));
    }
    let plan = Plan {
        ways: matches.remove_many("ways").into_iter().flatten().collect(),
        rounds: matches.remove_one("rounds").unwrap(),
        round_time: Duration::from_millis(matches.remove_one::<usize>("millis").unwrap() as u64),
        kinds: if matches.get_flag("no-peers") { &Kind::ALL[..1] } else { &Kind::ALL },
    };
    Options { names, plan, publishes: matches.get_flag("publish") }
}

fn main() {
    floor::serve_if_started_as_one();
    let Options { names, plan, publishes } = options();
    let is_wanted = |name: &str| {
        names.is_empty() || names.iter().any(|start| format!("{name}$").starts_with(start))
    };
    contender::pin(std::process::id(), contender::LOAD_CORE);
    let mut report = Report::default();
    let mut workloads = workload::read_all();
    workloads.retain(|workload| is_wanted(&workload.name));
    for neighbours in workloads.chunk_by(Workload::shares_servers_with) {
        plan.measure(neighbours, &mut report);
    }
    report.summarize();
    if publishes {
        report.publish(&plan.ways);
    }
    for (name, scenario) in scenarios::ALL.iter().filter(|(name, _)| is_wanted(name)) {
        for kind in plan.kinds {
            println!("{name:28} {:9} {}", kind.name(), scenario(*kind));
        }
    }
}
