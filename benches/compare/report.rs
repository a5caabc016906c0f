//! Prints the results. Each group of figures is Cinnabar's, Redis's and Valkey's.

use std::collections::BTreeMap;

use crate::load::Outcome;

#[derive(Default)]
pub struct Report {
    /// By depth: how many times less CPU than the better peer, and the workload.
    speedups: BTreeMap<usize, Vec<(f64, String)>>,
    memory_ratios: Vec<f64>,
    has_speed_header: bool,
}

fn columns(figures: impl Iterator<Item = f64>) -> String {
    format!("{:24}", figures.map(|figure| format!("{figure:8.0}")).collect::<String>())
}

fn least_of_peers(figures: impl Iterator<Item = f64>) -> Option<f64> {
    figures.skip(1).min_by(f64::total_cmp)
}

fn geometric_mean(figures: impl ExactSizeIterator<Item = f64>) -> f64 {
    let len = figures.len() as f64;
    (figures.map(f64::ln).sum::<f64>() / len).exp()
}

impl Report {
    pub fn speed(&mut self, name: &str, depth: usize, outcomes: &[Outcome]) {
        if !std::mem::replace(&mut self.has_speed_header, true) {
            println!(
                "{:28} depth {:>24} {:>24} {:>24}  less CPU",
                "Cinnabar, Redis, Valkey", "thousand requests/s", "CPU ns/request", "p99 us/batch"
            );
        }
        let cpu = outcomes.iter().map(|outcome| outcome.cpu_nanos);
        let speedup = least_of_peers(cpu.clone()).map(|peer| peer / outcomes[0].cpu_nanos);
        let rates = columns(outcomes.iter().map(|outcome| outcome.per_second / 1000.0));
        let latencies = columns(outcomes.iter().map(|outcome| outcome.p99.as_secs_f64() * 1e6));
        println!(
            "{name:28} {depth:5} {rates} {} {latencies}  {}",
            columns(cpu),
            speedup.map_or(String::new(), |times| format!("{times:.2}x"))
        );
        self.speedups.entry(depth).or_default().extend(speedup.map(|times| (times, name.into())));
    }

    pub fn memory(&mut self, name: &str, sizes: &[f64]) {
        let ratio = least_of_peers(sizes.iter().copied()).map(|peer| sizes[0] / peer);
        let comparison =
            ratio.map_or(String::new(), |ratio| format!("{ratio:.2} of the leaner peer"));
        println!("{name:28} resident bytes/item {}  {comparison}", columns(sizes.iter().copied()));
        self.memory_ratios.extend(ratio);
    }

    pub fn summarize(self) {
        for (depth, mut speedups) in
            self.speedups.into_iter().filter(|(_, speedups)| speedups.len() > 1)
        {
            speedups.sort_by(|a, b| a.0.total_cmp(&b.0));
            let worst: Vec<_> = speedups
                .iter()
                .take(10)
                .map(|(times, name)| format!("{name} {times:.2}x"))
                .collect();
            println!(
                "depth {depth}: geometric mean {:.2}x; worst first: {}",
                geometric_mean(speedups.iter().map(|each| each.0)),
                worst.join(", ")
            );
        }
        if self.memory_ratios.len() > 1 {
            println!(
                "memory: geometric mean {:.2} of the leaner peer",
                geometric_mean(self.memory_ratios.into_iter())
            );
        }
    }
}
