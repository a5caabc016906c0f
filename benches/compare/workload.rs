//! The workloads: one line each, in the files of `workloads/`.
//!
//! ```text
//! name | fill                                    | request              | options
//! get  | 1000000 SET key:{n:8} {x64} && 1 PING | GET key:{r1000000:8} | connections=8
//! ```
//!
//! The fill is steps of a count and a [`Template`]; `$name` in a line stands for the text of an
//! earlier line `$name = text`. Any part but the name may be empty. Neighbours with the same fill
//! share their servers, so a request must leave the data in much the same shape.
//!
//! | Option | Meaning |
//! |---|---|
//! | `depth=16` | the most commands to send at a time, for those that are very large or slow |
//! | `connections=50` | how many connections send them |
//! | `floor` | also measure a server that only moves the bytes; requests must be of one size |
//! | `latency` | also measure the delays at half the better peer's top rate |
//! | `items=1000000` | report the resident memory that the fill takes, divided by this |
//! | `flags='--appendonly yes'` | settings for every server |
//! | `subscribers='100 SUBSCRIBE news'` | more connections, which send this and then only read |
//! | `replicas=1` | replicas of each server, on the load's core |
//! | `peers=redis`, `peers=none` | Valkey lacks the command, or both do |

use std::{fmt, fs, str::FromStr};

use crate::{contender::Kind, load::Requests, support::split, template::Template};

pub const RELAY_SCRIPT: &str = "return redis.call(ARGV[1], unpack(KEYS))";
/// Requests are sent round and round. There are enough that the keys do not stay in the cache.
const POOL_LEN: u64 = 1 << 20;
const POOL_SIZE_MAX: usize = 64 << 20;

/// How a workload's commands are sent.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Way {
    /// So many at a time on each connection.
    Pipelined(usize),
    /// In transactions of about four, at full depth.
    Transactions,
    /// Each through a script, at full depth.
    Scripted,
}

impl Way {
    pub const FULL_DEPTH: usize = 64;

    pub fn depth(self) -> usize {
        if let Self::Pipelined(depth) = self { depth } else { Self::FULL_DEPTH }
    }
}

impl FromStr for Way {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "multi" => Ok(Self::Transactions),
            "lua" => Ok(Self::Scripted),
            depth => depth.parse().map(Self::Pipelined),
        }
    }
}

impl fmt::Display for Way {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Pipelined(depth) => out.pad(&format!("depth {depth}")),
            Self::Transactions => out.pad("MULTI"),
            Self::Scripted => out.pad("Lua"),
        }
    }
}

pub struct Workload {
    pub name: String,
    fill: String,
    request: String,
    pub depth_max: usize,
    pub connections: usize,
    pub has_floor: bool,
    pub has_latency: bool,
    pub items: Option<usize>,
    pub flags: String,
    pub subscribers: Option<(usize, String)>,
    pub replica_count: usize,
    pub kinds: &'static [Kind],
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
            depth_max: usize::MAX,
            has_floor: false,
            has_latency: false,
            connections: 50,
            items: None,
            flags: String::new(),
            subscribers: None,
            replica_count: 0,
            kinds: &Kind::ALL,
        };
        for option in split(&options) {
            let option = str::from_utf8(&option).unwrap();
            match option.split_once('=').unwrap_or((option, "")) {
                ("depth", depth) => workload.depth_max = depth.parse().unwrap(),
                ("connections", count) => workload.connections = count.parse().unwrap(),
                ("floor", "") => workload.has_floor = true,
                ("latency", "") => workload.has_latency = true,
                ("items", count) => workload.items = Some(count.parse().unwrap()),
                ("flags", flags) => workload.flags = flags.into(),
                ("subscribers", subscribers) => workload.subscribers = Some(counted(subscribers)),
                ("replicas", count) => workload.replica_count = count.parse().unwrap(),
                ("peers", "redis") => workload.kinds = &Kind::ALL[..2],
                ("peers", "none") => workload.kinds = &Kind::ALL[..1],
                _ => panic!("unknown option in {line}"),
            }
        }
        workload
    }

    pub fn fill(&self) -> impl Iterator<Item = Requests> {
        let steps = self.fill.split("&&").filter(|step| !step.is_empty()).map(counted);
        steps.map(|(count, command)| Requests::filling(&command, count))
    }

    pub fn shares_servers_with(&self, other: &Self) -> bool {
        (&self.fill, &self.flags, self.replica_count)
            == (&other.fill, &other.flags, other.replica_count)
            && self.items.or(other.items).is_none()
    }

    /// `None` if it has no request, or none that can be sent this way.
    pub fn requests(&self, way: Way) -> Option<Requests> {
        let is_script = ["EVAL", "FCALL"].iter().any(|name| self.request.starts_with(name));
        if self.request.is_empty() || (is_script && way == Way::Scripted) {
            return None;
        }
        let mut template = Template::parse(&self.request);
        if way == Way::Scripted {
            template.relay_through(RELAY_SCRIPT);
        }
        let count = POOL_LEN / template.command_count() as u64;
        Some(Requests::render(&template, count, POOL_SIZE_MAX, way == Way::Transactions))
    }
}
