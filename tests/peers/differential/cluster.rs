//! The cluster commands on standalone servers, and the rules of clusters of one node.

use super::{Family, runner::compare_on};
use crate::support::{Process, eventually, free_port};

const SINGLE: &str = "--cluster-enabled single";
const REFUSED: &str = "is for several nodes, so Cinnabar refuses it";

pub const FAMILY: Family = Family {
    templates: &[
        "(READONLY|READWRITE|ASKING)",
        "CLUSTER KEYSLOT (<key>|<tagged>|<value>)",
        "CLUSTER COUNTKEYSINSLOT <slot>",
        "~set CLUSTER GETKEYSINSLOT <slot> (0|1000|-1)",
        "CLUSTER SLOT-STATS SLOTSRANGE (15490|3300|-1) (15499|3301|16384)",
        "CLUSTER SLOT-STATS ORDERBY (key-count|cpu-usec) [ASC|DESC] LIMIT <0..5> [ASC]",
        "CLUSTER (REPLICAS|SLAVES|COUNT-FAILURE-REPORTS) nobody",
        "CLUSTER LINKS",
        "~type CLUSTER (INFO|SLOTS|SHARDS|NODES|MYID|MYSHARDID|HELP)",
    ],
    vocabularies: &[
        (
            "tagged",
            &[
                "\"{a}<0..2>\"",
                "\"{a}<0..2>\"",
                "a",
                "\"{b}1\"",
                "\"{}a\"",
                "\"x{a}{b}\"",
                "\"{{a}}\"",
            ],
        ),
        ("slot", &["15495", "3300", "0", "16383", "16384", "-1"]),
    ],
    excused: &[
        ("cluster|addslots", REFUSED),
        ("cluster|addslotsrange", REFUSED),
        ("cluster|bumpepoch", REFUSED),
        ("cluster|delslots", REFUSED),
        ("cluster|delslotsrange", REFUSED),
        ("cluster|failover", REFUSED),
        ("cluster|flushslots", REFUSED),
        ("cluster|forget", REFUSED),
        ("cluster|meet", REFUSED),
        ("cluster|migration", REFUSED),
        ("cluster|replicate", REFUSED),
        ("cluster|reset", REFUSED),
        ("cluster|saveconfig", REFUSED),
        ("cluster|set-config-epoch", REFUSED),
        ("cluster|setslot", REFUSED),
        ("cluster|syncslots", REFUSED),
    ],
};

/// What the mode changes in other commands.
const RULES: Family = Family {
    templates: &[
        "MSET {<tagged> <0..9>}",
        "(MGET|DEL|EXISTS|WATCH) {<tagged>} ; UNWATCH",
        "(RENAME|RENAMENX|COPY|LCS|PFCOUNT) <tagged> <tagged>",
        "!exact XREAD STREAMS <tagged> <tagged> 0 0",
        "(SELECT|MOVE a|SWAPDB 0|COPY a \"{a}1\" DB) (0|1|-1)",
        "SORT_RO <tagged> (BY|GET) (#|a|nosort|w*|\"{a}*\"|\"{b}*\"|\"*{a}\"|\"{a*}\"|\"{a}?\")",
        // On the second connection nothing goes through a script, which in Redis can move the slot.
        "@2 !exact MULTI ; @2 !exact SET <tagged> 1 ; \
         @2 !exact (MGET {<tagged>}|SPUBLISH <tagged> x|<script>) ; @2 !exact EXEC",
        "!exact <script>",
        "!exact (REPLICAOF NO ONE|FAILOVER ABORT|CONFIG GET databases)",
        "!exact CONFIG SET cluster-announce-(hostname|ip|port) (a_b|'a b'|''|0)",
    ],
    vocabularies: &[
        FAMILY.vocabularies[0],
        (
            "script",
            &[
                "EVAL \"<shebang>redis.call('get', ARGV[1]) return redis.call('mget', unpack(ARGV, 2))\" \
                      (0|1 <tagged>) <tagged> {<tagged>}",
            ],
        ),
        (
            "shebang",
            &["", "#!lua\\n", "#!lua flags=allow-cross-slot-keys\\n", "#!lua flags=no-cluster\\n"],
        ),
    ],
    excused: &[],
};

fn start_redis() -> Process {
    let flags = format!("--save '' --cluster-enabled yes --cluster-port {}", free_port());
    let redis = Process::redis(&flags);
    let mut client = redis.client();
    client.expect("CLUSTER ADDSLOTSRANGE 0 16383", "+OK");
    eventually("the cluster is up", || client.call("CLUSTER INFO").text().contains("state:ok"));
    redis
}

#[test]
fn rules_of_one_node() {
    compare_on(SINGLE, start_redis, 3, &[&FAMILY, &RULES, &RULES]);
}

/// RULES stands in for the other families: in a cluster, Redis cuts a SCAN short if its pattern is
/// of one slot, and inside a script it overlooks the keys of MSETEX and of XREADGROUP with CLAIM.
#[test]
fn collections_on_one_node() {
    use super::{bitmap, geo, list, set, sort, sorted_set};
    let families = [
        &bitmap::FAMILY,
        &geo::FAMILY,
        &list::FAMILY,
        &set::FAMILY,
        &sort::FAMILY,
        &sorted_set::FAMILY,
    ];
    compare_on(SINGLE, start_redis, 1, &families);
}
