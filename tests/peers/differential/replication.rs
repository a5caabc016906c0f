//! The commands of replication on a lone primary, and random writes for the tests of real links.

use rand::{rngs::SmallRng, seq::IndexedRandom};

use super::{
    Family,
    runner::{Step, draw_steps},
    *,
};

pub const FAMILY: Family = Family {
    templates: &[
        "SET <key> <value>",
        "!exact WAIT (0|-1|x) (0|1|-1|x)",
        "!exact !multi WAIT <0..3> 0",
        "!exact (REPLICAOF|SLAVEOF) (no one|NO ONE|127.0.0.1 (x|-1|65536)|no)",
        "ROLE",
        "FAILOVER [TO 127.0.0.1 (1|x)] [FORCE] [TIMEOUT (<-1..9>|x)] [ABORT]",
        "!exact REPLCONF {(listening-port (1|x)|capa (eof|other)|ip-address a|rdb-only <0..2>|other 1)}",
        "!exact PSYNC (a x|a 1 FAILOVER|a)",
        "!exact CONFIG SET min-replicas-to-write 1 ; SET <key> <value> ; GET <key> ; !multi DEL <key> ; \
         !exact EVAL \"return redis.call('DEL', KEYS[1])\" 1 <key> ; !exact CONFIG SET min-slaves-to-write 0",
    ],
    vocabularies: &[],
    excused: &[],
};

/// The commands of a random template of some family that changes data. Each is marked if it must
/// run inside a transaction.
pub fn draw_writes(rng: &mut SmallRng) -> Vec<(Vec<Vec<u8>>, bool)> {
    let families = [
        &bitmap::FAMILY,
        &generic::FAMILY,
        &geo::FAMILY,
        &hash::FAMILY,
        &hyperloglog::FAMILY,
        &list::FAMILY,
        &persistence::FAMILY,
        &scripting::FAMILY,
        &set::FAMILY,
        &sort::FAMILY,
        &sorted_set::FAMILY,
        &stream::FAMILY,
        &string::FAMILY,
    ];
    let steps = draw_steps(families.choose(rng).unwrap(), rng);
    steps.into_iter().filter(is_replicated).map(|step| (step.words, step.in_transaction)).collect()
}

/// Settings are not. And Redis's own replicas go wrong after a BITFIELD that fails but grows its
/// string, and after an approximate trim that minds pending entries.
fn is_replicated(step: &Step) -> bool {
    let has = |word: &str| step.words.contains(&word.into());
    !(has("CONFIG") || has("FAIL") || (has("~") && (has("DELREF") || has("ACKED"))))
}
