//! Redis's settings that are not ours, so that a config file written for Redis gets a fair answer.

use super::SetError;

/// These tune mechanisms that Cinnabar does not have, so any value is as good as another.
pub const IGNORED: &[(&str, &str)] = &[
    ("active-defrag-cycle-max", "25"),
    ("active-defrag-cycle-min", "1"),
    ("active-defrag-ignore-bytes", "104857600"),
    ("active-defrag-max-scan-fields", "1000"),
    ("active-defrag-threshold-lower", "10"),
    ("active-defrag-threshold-upper", "100"),
    ("active-expire-effort", "1"),
    ("activedefrag", "no"),
    ("activerehashing", "yes"),
    ("always-show-logo", "no"),
    ("aof-rewrite-cpulist", ""),
    ("aof-rewrite-incremental-fsync", "yes"),
    ("aof-use-rdb-preamble", "yes"),
    ("aof_rewrite_cpulist", ""),
    ("array-slice-size", "4096"),
    ("array-sparse-kmax", "10"),
    ("array-sparse-kmin", "5"),
    ("bgsave-cpulist", ""),
    ("bgsave_cpulist", ""),
    ("bio-cpulist", ""),
    ("bio_cpulist", ""),
    ("cluster-allow-pubsubshard-when-down", "yes"),
    ("cluster-allow-reads-when-down", "no"),
    ("cluster-allow-replica-migration", "yes"),
    ("cluster-announce-bus-port", "0"),
    ("cluster-announce-human-nodename", ""),
    ("cluster-compatibility-sample-ratio", "0"),
    ("cluster-config-file", "nodes.conf"),
    ("cluster-link-sendbuf-limit", "0"),
    ("cluster-migration-barrier", "1"),
    ("cluster-node-timeout", "15000"),
    ("cluster-port", "0"),
    ("cluster-replica-no-failover", "no"),
    ("cluster-replica-validity-factor", "10"),
    ("cluster-require-full-coverage", "yes"),
    ("cluster-slave-no-failover", "no"),
    ("cluster-slave-validity-factor", "10"),
    ("cluster-slot-migration-handoff-max-lag-bytes", "1048576"),
    ("cluster-slot-migration-write-pause-timeout", "10000"),
    ("cluster-slot-stats-enabled", "no"),
    ("crash-log-enabled", "yes"),
    ("crash-memcheck-enabled", "yes"),
    ("disable-thp", "yes"),
    ("dynamic-hz", "yes"),
    ("hz", "10"),
    ("ignore-warnings", ""),
    ("io-threads-do-reads", "no"),
    ("jemalloc-bg-thread", "yes"),
    ("key-memory-histograms", "no"),
    ("lazyfree-lazy-eviction", "no"),
    ("lazyfree-lazy-expire", "no"),
    ("lazyfree-lazy-server-del", "no"),
    ("lazyfree-lazy-user-del", "no"),
    ("lazyfree-lazy-user-flush", "no"),
    ("list-compress-depth", "0"),
    ("list-max-ziplist-entries", "512"),
    ("list-max-ziplist-value", "64"),
    ("lookahead", "16"),
    ("lua-replicate-commands", "yes"),
    ("max-new-connections-per-cycle", "10"),
    ("max-new-tls-connections-per-cycle", "1"),
    ("maxmemory-eviction-tenacity", "10"),
    ("oom-score-adj-values", "0 200 800"),
    ("prefetch-batch-max-size", "16"),
    ("proc-title-template", "{title} {listen-addr} {server-mode}"),
    ("propagation-error-behavior", "ignore"),
    ("rdb-del-sync-files", "no"),
    ("rdb-save-incremental-fsync", "yes"),
    ("rdbchecksum", "yes"),
    ("repl-disable-tcp-nodelay", "no"),
    ("repl-diskless-load", "disabled"),
    ("repl-diskless-sync", "yes"),
    ("repl-diskless-sync-delay", "5"),
    ("repl-diskless-sync-max-replicas", "0"),
    ("repl-rdb-channel", "yes"),
    ("replica-full-sync-buffer-limit", "0"),
    ("replica-lazy-flush", "no"),
    ("sanitize-dump-payload", "no"),
    ("server-cpulist", ""),
    ("server_cpulist", ""),
    ("set-proc-title", "yes"),
    ("slave-lazy-flush", "no"),
    ("syslog-facility", "local0"),
    ("syslog-ident", "redis"),
    ("tls-dh-params-file", ""),
    ("vset-force-single-threaded-execution", "no"),
];

/// These would ask for something that Cinnabar does not do, unless they have the value given here.
pub const UNSUPPORTED: &[(&str, &str)] = &[
    ("bind-source-addr", ""),
    ("enable-module-command", "no"),
    ("gopher-enabled", "no"),
    ("hide-user-data-from-log", "no"),
    ("locale-collate", ""),
    ("lua-enable-deprecated-api", "no"),
    ("oom-score-adj", "no"),
    ("replica-ignore-maxmemory", "yes"),
    ("shutdown-timeout", "10"),
    ("slave-ignore-maxmemory", "yes"),
    ("socket-mark-id", "0"),
    ("syslog-enabled", "no"),
    ("tls-client-key-file-pass", ""),
    ("tls-cluster", "no"),
    ("tls-key-file-pass", ""),
];

pub fn defaults() -> impl Iterator<Item = (&'static str, &'static str)> {
    IGNORED.iter().chain(UNSUPPORTED).copied()
}

/// Returns the setting's name, if Cinnabar can run with that value.
pub fn accept(name: &str, value: &[u8]) -> Result<&'static str, SetError> {
    let find = |rows: &'static [(&str, &str)]| {
        rows.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))
    };
    match (find(IGNORED), find(UNSUPPORTED)) {
        (Some((name, _)), _) => Ok(name),
        (_, Some((name, only))) if only.as_bytes().eq_ignore_ascii_case(value) => Ok(name),
        (_, Some((_, only))) => {
            Err(SetError::Refused(format!("Cinnabar supports only the value \"{only}\"")))
        }
        (None, None) => Err(SetError::Unknown),
    }
}
