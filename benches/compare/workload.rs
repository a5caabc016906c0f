//! The workloads: one line each, in the files of `workloads/`.
//!
//! ```text
//! name | fill                                  | request          | options
//! get  | 1000000 SET key:{n:8} {x64} && 1 PING | GET key:{r1000000:8} | depth=1,16,64
//! ```
//!
//! The fill is steps of a count and a [`Template`]; `$name` in it stands for the text of an earlier
//! line `$name = text`. Any part but the name may be empty. The options are quoted words:
//!
//! | Option | Meaning |
//! |---|---|
//! | `depth=16,64` | commands sent at a time on each connection; 64 unless given |
//! | `connections=50` | how many connections send them |
//! | `items=1000000` | report the resident memory that the fill takes, divided by this |
//! | `flags='--appendonly yes'` | settings for every server |
//! | `subscribers='100 SUBSCRIBE news'` | more connections, which send this and then only read |
//! | `replicas=1` | replicas of each server, on the load's core |
//! | `peers=no` | the peers lack the command |

use std::fs;

use crate::{
    load::Requests,
    support::split,
    template::{Template, sha1},
};

pub const RELAY_SCRIPT: &str = "return redis.call(unpack(ARGV))";
/// Requests are sent round and round. There are enough that the keys do not stay in the cache.
const POOL_LEN: u64 = 1 << 20;
const POOL_SIZE_MAX: usize = 128 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Interface {
    Plain,
    /// Each batch is one transaction.
    Transaction,
    /// Each command is passed through a script.
    Script,
}

pub struct Workload {
    pub name: String,
    fill: String,
    request: String,
    pub depths: Vec<usize>,
    pub connections: usize,
    pub items: Option<usize>,
    pub flags: String,
    pub subscribers: Option<(usize, String)>,
    pub replica_count: usize,
    pub has_peers: bool,
}

pub fn read_all() -> Vec<Workload> {
    let folder =
        fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/compare/workloads")).unwrap();
    let mut files: Vec<_> = folder.map(|file| file.unwrap().path()).collect();
    files.sort();
    let mut workloads = Vec::new();
    for file in files {
        let mut definitions: Vec<(String, String)> = Vec::new();
        for line in fs::read_to_string(&file)
            .unwrap()
            .lines()
            .filter(|line| !line.trim().is_empty() && !line.starts_with('#'))
        {
            let expand = |text: &str| {
                definitions
                    .iter()
                    .rev()
                    .fold(text.to_owned(), |text, (name, value)| text.replace(name, value))
            };
            match line.split_once(" = ").filter(|_| line.starts_with('$')) {
                Some((name, text)) => definitions.push((name.trim().into(), expand(text))),
                None => workloads.push(Workload::parse(
                    &file.file_stem().unwrap().to_string_lossy(),
                    &expand(line),
                )),
            }
        }
    }
    workloads
}

fn counted(text: &str) -> (usize, String) {
    let (count, rest) = text
        .trim()
        .split_once(' ')
        .unwrap_or_else(|| panic!("{text:?} should be a count and a command"));
    (count.parse().unwrap_or_else(|_| panic!("{text:?} should start with a count")), rest.into())
}

impl Workload {
    fn parse(file: &str, line: &str) -> Self {
        let mut parts = line.split('|').map(str::trim);
        let [name, fill, request, options] =
            [(); 4].map(|()| parts.next().unwrap_or_default().to_owned());
        let mut workload = Self {
            name: format!("{file}/{name}"),
            fill,
            request,
            depths: vec![64],
            connections: 50,
            items: None,
            flags: String::new(),
            subscribers: None,
            replica_count: 0,
            has_peers: true,
        };
        for option in split(&options) {
            match str::from_utf8(&option).unwrap().split_once('=') {
                Some(("depth", depths)) => {
                    workload.depths =
                        depths.split(',').map(|depth| depth.parse().unwrap()).collect()
                }
                Some(("connections", count)) => workload.connections = count.parse().unwrap(),
                Some(("items", count)) => workload.items = Some(count.parse().unwrap()),
                Some(("flags", flags)) => workload.flags = flags.into(),
                Some(("subscribers", subscribers)) => {
                    workload.subscribers = Some(counted(subscribers))
                }
                Some(("replicas", count)) => workload.replica_count = count.parse().unwrap(),
                Some(("peers", "no")) => workload.has_peers = false,
                _ => panic!("unknown option in {line}"),
            }
        }
        workload
    }

    pub fn fill(&self) -> impl Iterator<Item = Requests> {
        let steps = self.fill.split("&&").filter(|step| !step.is_empty()).map(counted);
        steps.map(|(count, command)| Requests::filling(&command, count))
    }

    pub fn requests(&self, depth: usize, interface: Interface) -> Option<Requests> {
        let relay = format!("EVALSHA {} 0", sha1(RELAY_SCRIPT.as_bytes()));
        let template = Template::parse(
            &self.request,
            if interface == Interface::Script { &relay } else { "" },
        );
        let is_transaction = interface == Interface::Transaction;
        (template.command_count() > 0)
            .then(|| Requests::render(&template, POOL_LEN, POOL_SIZE_MAX, depth, is_transaction))
    }
}
