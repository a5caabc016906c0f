//! The benchmark's workloads leave no data command out.

use std::{collections::BTreeSet, fs};

use crate::support::Embedded;

/// Nothing that users send at a rate, or what the `snapshot/` and `stall/` scenarios time.
const UNTIMED: &str = "bf.loadchunk bf.reserve bf.scandump dbsize flushall flushdb migrate pfdebug \
    pfselftest restore-asking swapdb xcfgset xidmprecord";

#[test]
fn every_data_command_has_a_workload() {
    let mut timed = BTreeSet::new();
    for file in
        fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/compare/workloads")).unwrap()
    {
        let text = fs::read_to_string(file.unwrap().path()).unwrap().to_lowercase();
        let commands =
            text.lines().filter_map(|line| line.split('|').nth(2)).flat_map(|all| all.split(';'));
        timed.extend(
            commands.filter_map(|command| command.split_whitespace().next().map(String::from)),
        );
    }
    let (server, mut untimed) = (Embedded::start(""), BTreeSet::new());
    for category in
        "string keyspace hash list set sortedset stream bitmap hyperloglog geo bloom".split(' ')
    {
        let names = server.client().call(&format!("ACL CAT {category}"));
        let parents =
            names.items().iter().map(|name| name.text().split('|').next().unwrap().to_owned());
        untimed.extend(parents.filter(|name| !timed.contains(name)));
    }
    assert_eq!(Vec::from_iter(untimed).join(" "), UNTIMED);
}
