//! Prints the results, and writes the sweep's page. Each group of figures is Cinnabar's, Redis's
//! and Valkey's.

use std::{collections::BTreeMap, fmt::Write, fs, path::Path, time::Duration};

use indexmap::IndexMap;

use crate::{chart, load::Outcome, workload::Way};

/// The files of `workloads/` that make up the sweep. Between them they have every data command
/// that a peer has.
pub const FAMILIES: [&str; 10] = [
    "string",
    "keys",
    "hash",
    "list",
    "set",
    "sorted-set",
    "stream",
    "bitmap",
    "hyperloglog",
    "geo",
];

/// CPU nanoseconds a request.
#[derive(Clone, Copy)]
struct Cost {
    ours: f64,
    better_peer: f64,
}

impl Cost {
    fn speedup(self) -> f64 {
        self.better_peer / self.ours
    }
}

#[derive(Default)]
pub struct Report {
    costs: IndexMap<Way, BTreeMap<String, Cost>>,
    memory_ratios: Vec<f64>,
    has_speed_header: bool,
}

fn columns(figures: impl Iterator<Item = f64>) -> String {
    format!("{:27}", figures.map(|figure| format!("{figure:9.0}")).collect::<String>())
}

fn least_of_peers(figures: impl Iterator<Item = f64>) -> Option<f64> {
    figures.skip(1).min_by(f64::total_cmp)
}

pub fn geometric_mean(figures: &[f64]) -> f64 {
    (figures.iter().map(|figure| figure.ln()).sum::<f64>() / figures.len() as f64).exp()
}

impl Report {
    pub fn speed(&mut self, name: &str, way: Way, outcomes: &[Outcome]) {
        if !std::mem::replace(&mut self.has_speed_header, true) {
            let (rate, cpu) = ("thousand requests/s", "CPU ns/request");
            println!("{:37} {rate:>27} {cpu:>27}  less CPU", "Cinnabar, Redis, Valkey");
        }
        let cpu = outcomes.iter().map(|outcome| outcome.cpu_nanos);
        let cost = least_of_peers(cpu.clone())
            .map(|better_peer| Cost { ours: outcomes[0].cpu_nanos, better_peer });
        let rates = columns(outcomes.iter().map(|outcome| outcome.per_second / 1000.0));
        let speedup = cost.map_or(String::new(), |cost| format!("{:.2}x", cost.speedup()));
        println!("{name:28} {way:8} {rates} {}  {speedup}", columns(cpu));
        self.costs.entry(way).or_default().extend(cost.map(|cost| (name.into(), cost)));
    }

    /// The outcomes are Cinnabar's and the floor's.
    pub fn floor(&self, name: &str, depth: usize, outcomes: &[Outcome]) {
        let (ours, floor) = (outcomes[0].cpu_nanos, outcomes[1].cpu_nanos);
        let (way, ratio) = (Way::Pipelined(depth), ours / floor);
        println!("{name:28} {way:8} {ours:.0} ns is {ratio:.2} of the floor, {floor:.0} ns");
    }

    pub fn latency(&self, name: &str, depth: usize, per_second: f64, delays: &[Duration]) {
        let micros = columns(delays.iter().map(|delay| delay.as_secs_f64() * 1e6));
        let (way, thousands) = (Way::Pipelined(depth), per_second / 1000.0);
        println!("{name:28} {way:8} p99.9 us at {thousands:.0} thousand requests/s {micros}");
    }

    pub fn memory(&mut self, name: &str, sizes: &[f64]) {
        let ratio = least_of_peers(sizes.iter().copied()).map(|peer| sizes[0] / peer);
        let comparison =
            ratio.map_or(String::new(), |ratio| format!("{ratio:.2} of the leaner peer"));
        println!("{name:28} resident bytes/item {}  {comparison}", columns(sizes.iter().copied()));
        self.memory_ratios.extend(ratio);
    }

    pub fn summarize(&self) {
        for way in self.costs.iter().filter(|(_, costs)| costs.len() > 1).map(|(way, _)| *way) {
            let worst = self.worst_first(way).into_iter().take(20);
            let worst: Vec<_> =
                worst.map(|(name, cost)| format!("{name} {:.2}x", cost.speedup())).collect();
            let mean = geometric_mean(&self.speedups(way, ""));
            println!("{way}: geometric mean {mean:.2}x; worst first: {}", worst.join(", "));
        }
        if self.memory_ratios.len() > 1 {
            let mean = geometric_mean(&self.memory_ratios);
            println!("memory: geometric mean {mean:.2} of the leaner peer");
        }
    }

    /// The first way gets its nanoseconds, the order of the rows, and the chart.
    pub fn publish(&self, ways: &[Way]) {
        let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs");
        let families =
            FAMILIES.map(|family| (family, self.speedups(ways[0], &format!("{family}/"))));
        chart::draw(&docs.join("sweep.svg"), ways[0], &families);

        let titles: String = ways.iter().map(|way| format!(" {way} |")).collect();
        let rule = "---:|".repeat(ways.len());
        let mut summary = format!("| Family | Workloads |{titles}\n|---|---:|{rule}\n");
        for family in FAMILIES.into_iter().map(Some).chain([None]) {
            let start = family.map_or(String::new(), |family| format!("{family}/"));
            let count = self.speedups(ways[0], &start).len();
            write!(summary, "| {} | {count} |", family.unwrap_or("**all**")).unwrap();
            for way in ways {
                write!(summary, " {:.2} |", geometric_mean(&self.speedups(*way, &start))).unwrap();
            }
            summary.push('\n');
        }
        replace_table(&docs.join("performance.md"), &summary);

        let mut table =
            format!("| Workload | Cinnabar, ns | Peer, ns |{titles}\n|---|---:|---:|{rule}\n");
        for (name, cost) in self.worst_first(ways[0]) {
            write!(table, "| {name} | {:.0} | {:.0} |", cost.ours, cost.better_peer).unwrap();
            for way in ways {
                write!(table, " {:.1} |", self.costs[way][name].speedup()).unwrap();
            }
            table.push('\n');
        }
        replace_table(&docs.join("sweep.md"), &table);
    }

    fn worst_first(&self, way: Way) -> Vec<(&String, &Cost)> {
        let mut costs: Vec<_> = self.costs[&way].iter().collect();
        costs.sort_by(|(_, a), (_, b)| a.speedup().total_cmp(&b.speedup()));
        costs
    }

    /// Of the workloads whose names start so.
    fn speedups(&self, way: Way, start: &str) -> Vec<f64> {
        let costs = self.costs[&way].iter().filter(|(name, _)| name.starts_with(start));
        costs.map(|(_, cost)| cost.speedup()).collect()
    }
}

/// Replaces the first table of a Markdown page.
fn replace_table(path: &Path, table: &str) {
    let page = fs::read_to_string(path).unwrap();
    let start = page.find("\n|").expect("the page has a table") + 1;
    let end = page[start..].find("\n\n").map_or(page.len(), |len| start + len + 1);
    fs::write(path, [&page[..start], table, &page[end..]].concat()).unwrap();
}
