use super::Family;

pub const FAMILY: Family = Family {
    templates: &[
        "SET <key> <value>",
        "~shape MEMORY USAGE <key> [SAMPLES <-1..9>]",
        "~type MEMORY (STATS|DOCTOR|MALLOC-STATS|HELP)",
        "~type MODULE (HELP|nothing)",
        "~type INFO [clients|keyspace|nothing]",
        "~type LOLWUT [VERSION (5|x)]",
        "!exact CONFIG SET (maxmemory-samples|lfu-log-factor|tcp-keepalive|loglevel|databases|nothing) (<1..99>|x|-1|notice)",
        "!exact CONFIG SET maxmemory-clients (0|0%|101%|1gb|x)",
        "CONFIG GET (maxmemory-samples|LFU-log-factor|maxmemory-c*|nothing)",
        "CONFIG (RESETSTAT|REWRITE)",
        "!exact DEBUG (SLEEP 0|OBJECT missing|POPULATE <0..3> p [<0..9>]|SET-ACTIVE-EXPIRE 1|nothing)",
        "!exact SHUTDOWN (ABORT|SAVE NOSAVE|ABORT NOW|x)",
    ],
    vocabularies: &[],
    excused: &[("memory|purge", "is slow in Redis, and replies only OK")],
};
