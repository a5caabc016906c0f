//! The table of settings. A row gives a field of [`Config`] with its help text, type, spelling,
//! default and traits; the setting's name is the field's, with dashes.

use std::{ffi::OsString, path::PathBuf};

use super::{
    Given, Setting, Trait::*, bloom::*, cluster::*, event_classes::*, memory::*,
    percentiles::Percentiles, persistence::*, process::*, replication::*, syntax::*, values::*,
};

macro_rules! settings {
    ($($(#[doc = $help:literal])+ $field:ident: $type:ty = $syntax:expr, $default:literal $(, $trait:expr)*;)+) => {
        /// The settings of a server.
        #[derive(Clone)]
        pub struct Config {
            $($(#[doc = $help])+ pub(crate) $field: $type,)+
            /// Each `user` line: where it stands, and its words.
            pub(crate) users: Vec<(String, Vec<Vec<u8>>)>,
            /// The old name and the new of each `rename-command` line.
            pub(crate) renamed_commands: Vec<[Vec<u8>; 2]>,
            pub(super) given: Given,
        }

        pub static SETTINGS: &[Setting] = &[$(Setting {
            field: stringify!($field),
            help: concat!($($help),+).trim_ascii(),
            default: $default,
            traits: &[$($trait),*],
            takes_several_words: takes_several_words::<$type, _>(&$syntax),
            assign: |config, text| $syntax.assign(&mut config.$field, text),
            show: |config| $syntax.show(&config.$field),
        },)+];

        impl Default for Config {
            fn default() -> Self {
                let mut config = Self { $($field: Default::default(),)+ users: Vec::new(), renamed_commands: Vec::new(), given: Given::default() };
                for setting in SETTINGS {
                    // Only `dir` can fail, if the working directory is gone; it then stays empty.
                    let _ = (setting.assign)(&mut config, setting.default.as_bytes());
                }
                config
            }
        }
    };
}

const INT_MAX: i64 = i32::MAX as i64;
const UINT_MAX: i64 = u32::MAX as i64;
const MB: i64 = 1 << 20;

settings! {
    // Network

    /// Addresses to listen on. One with a leading `-` is skipped if the machine lacks it.
    bind: Vec<String> = WordList, "* -::*";
    /// TCP port. `0` turns TCP off, and `auto` takes a free port.
    port: Port = PortSyntax, "6379";
    /// Length of the kernel's queue of connections that wait to be accepted.
    tcp_backlog: i32 = Integer(0, INT_MAX), "511", Fixed;
    /// Seconds of silence after which the kernel probes a connection. `0` turns probing off.
    tcp_keepalive: u64 = Integer(0, INT_MAX), "300";
    /// Path of a Unix socket to listen on.
    unixsocket: Option<PathBuf> = Verbatim, "", Fixed;
    /// Permissions of the Unix socket, in octal. `0` leaves them to the umask.
    unixsocketperm: u32 = Octal, "0", Fixed;
    /// Threads that serve the sockets, the command thread included. With more than `1`, the others
    /// do all the reading, writing and TLS.
    io_threads: usize = Integer(1, 128), "1", Fixed;

    // Clients

    /// Most connections at a time.
    maxclients: usize = Integer(1, UINT_MAX), "10000";
    /// Longest word of a request, and longest string value.
    proto_max_bulk_len: usize = Size(MB, UINT_MAX), "512mb";
    /// Most input, queued transaction included, that a client may have waiting.
    client_query_buffer_limit: usize = Size(MB, i64::MAX), "1gb";
    /// Most unsent output for each class of client: class, hard limit, soft limit, seconds.
    client_output_buffer_limit: OutputLimits = OutputLimitsSyntax, "normal 0 0 0 replica 256mb 64mb 60 pubsub 32mb 8mb 60";
    /// Seconds of silence after which a client that waits for nothing is closed. `0` means never.
    timeout: i64 = Integer(0, INT_MAX), "0";

    // Memory

    /// Most memory to use; `0` is no limit. Under a cgroup limit the default is three quarters of that.
    maxmemory: usize = Size(0, i64::MAX), "0";
    /// What to evict at `maxmemory`: `noeviction`, or `allkeys-` or `volatile-` with `lru`, `lfu`,
    /// `lrm` or `random`, or `volatile-ttl`.
    maxmemory_policy: EvictionPolicy = EVICTION_POLICIES, "noeviction";
    /// How carefully to choose a key to evict.
    maxmemory_samples: usize = Integer(1, 64), "5";
    /// Most memory for all clients' buffers, in bytes or as a percentage of `maxmemory`; `0` is no limit.
    maxmemory_clients: Share = ShareSyntax, "0";
    /// The higher, the more uses it takes to raise a key's LFU counter.
    lfu_log_factor: u32 = Integer(0, INT_MAX), "10";
    /// Idle minutes that lower a key's LFU counter by one; `0` is never.
    lfu_decay_time: u32 = Integer(0, INT_MAX), "1";

    // Messaging

    /// Which changes to keys are published, and in which forms, as letters.
    notify_keyspace_events: EventClasses = EventClassesSyntax, "";
    /// Most keys that are remembered for clients that cache them. `0` means no limit.
    tracking_table_max_keys: usize = Integer(0, i64::MAX), "1000000";

    // Monitoring

    /// Microseconds from which a command goes in the slow log. `-1` turns the log off.
    slowlog_log_slower_than: i64 = Integer(-1, i64::MAX), "10000";
    /// Most commands in the slow log.
    slowlog_max_len: usize = Integer(0, i64::MAX), "128";
    /// Most words that the slow log keeps of a command.
    slowlog_entry_max_argc: usize = Integer(2, INT_MAX), "32";
    /// Most bytes that the slow log keeps of a word.
    slowlog_entry_max_string_len: usize = Integer(1, i64::MAX), "128";
    /// Milliseconds from which LATENCY records a delay. `0` turns that off.
    latency_monitor_threshold: u64 = Integer(0, i64::MAX), "0";
    /// Keep a histogram of each command's durations.
    latency_tracking: bool = YesNo, "yes";
    /// The percentiles that INFO latencystats shows.
    latency_tracking_info_percentiles: Vec<f64> = Percentiles, "50 99 99.9";

    // Access

    /// Refuse clients from other machines while there is no password.
    protected_mode: bool = YesNo, "yes";
    /// Password of the default user.
    requirepass: Vec<u8> = Verbatim, "";
    /// File of users, read at start and by ACL LOAD, and written by ACL SAVE.
    aclfile: Option<PathBuf> = Verbatim, "", Fixed;
    /// The channels of a new user: `allchannels` or `resetchannels`.
    acl_pubsub_default: bool = OneOf(&[("allchannels", true), ("resetchannels", false)]), "resetchannels";
    /// Most entries of ACL LOG.
    acllog_max_len: usize = Integer(0, i64::MAX), "128";
    /// Who may change where files are written with CONFIG SET: `no`, `yes` or `local`.
    enable_protected_configs: Audience = AUDIENCES, "no", Fixed;
    /// Who may call DEBUG: `no`, `yes` or `local`.
    enable_debug_command: Audience = AUDIENCES, "no", Fixed;

    // TLS

    /// Port for TLS. `0` turns TLS off, and `auto` takes a free port.
    tls_port: Port = PortSyntax, "0";
    /// PEM file of the server's certificate, followed by any intermediate ones.
    tls_cert_file: Option<PathBuf> = Verbatim, "";
    /// PEM file of the server's private key.
    tls_key_file: Option<PathBuf> = Verbatim, "";
    /// The certificate to show a primary, if it is not that of `tls-cert-file`.
    tls_client_cert_file: Option<PathBuf> = Verbatim, "";
    /// Its private key.
    tls_client_key_file: Option<PathBuf> = Verbatim, "";
    /// Use TLS on the link to the primary.
    tls_replication: bool = YesNo, "no";
    /// PEM file of the authorities that vouch for clients and primaries.
    tls_ca_cert_file: Option<PathBuf> = Verbatim, "";
    /// Directory of such authorities, prepared by `openssl rehash`.
    tls_ca_cert_dir: Option<PathBuf> = Verbatim, "";
    /// Whether a client must show a certificate: `yes`, `optional` or `no`.
    tls_auth_clients: ClientCertificates = CLIENT_CERTIFICATES, "yes";
    /// `CN` logs a client in as the user whom its certificate names; `off` does not.
    tls_auth_clients_user: bool = OneOf(&[("CN", true), ("off", false)]), "off";
    /// Versions to offer: `TLSv1.2`, `TLSv1.3`, or by default both.
    tls_protocols: Vec<String> = WordList, "";
    /// Ciphers of TLS 1.2, as OpenSSL lists them.
    tls_ciphers: Vec<u8> = Verbatim, "";
    /// Ciphers of TLS 1.3, separated by colons.
    tls_ciphersuites: Vec<u8> = Verbatim, "";
    /// Choose the cipher by the server's order rather than the client's.
    tls_prefer_server_ciphers: bool = YesNo, "no";
    /// Let clients resume sessions, which spares most of a handshake.
    tls_session_caching: bool = YesNo, "yes";
    /// Most sessions to remember.
    tls_session_cache_size: usize = Integer(0, INT_MAX), "20480";
    /// Seconds for which a session can be resumed.
    tls_session_cache_timeout: u64 = Integer(0, INT_MAX), "300";

    // Process

    /// Go on in the background once started.
    daemonize: bool = YesNo, "no", Fixed;
    /// Tell systemd when the server is ready: `systemd`, `auto` or `no`.
    supervised: Supervisor = SUPERVISORS, "no", Fixed;
    /// File to hold the process id while the server runs.
    pidfile: Option<PathBuf> = Verbatim, "", Fixed;
    /// File to hold the port that the server started on, written once it is ready.
    portfile: Option<PathBuf> = Verbatim, "", Fixed, Hidden;
    /// File to log to in place of standard output. It may be rotated at any time.
    logfile: Option<PathBuf> = Verbatim, "", Fixed;
    /// Least important messages to log: `debug`, `verbose`, `notice`, `warning` or `nothing`.
    loglevel: LogLevel = LOG_LEVELS, "notice";

    // Persistence

    /// Directory for the server's files.
    dir: PathBuf = Directory, ".", Protected;
    /// Name of the dump.
    dbfilename: OsString = FileName, "dump.rdb", Protected;
    /// Pairs of seconds and changes: the dump is saved once it lags by both. `""` means never.
    save: Vec<SaveRule> = SaveRules, "3600 1 300 100 60 10000";
    /// Refuse writes while there are save rules and the last save has failed.
    stop_writes_on_bgsave_error: bool = YesNo, "yes";
    /// Keep the append log. Unless this is given, it is off if the server starts with `save ""`.
    appendonly: bool = YesNo, "yes";
    /// When to sync the log: `always` before replying, `everysec`, or `no` for the kernel's choice.
    appendfsync: SyncPolicy = SYNC_POLICIES, "everysec";
    /// Name of the log's directory, inside `dir`.
    appenddirname: OsString = FileName, "appendonlydir", Fixed;
    /// What the names of the log's files start with.
    appendfilename: OsString = FileName, "appendonly.aof", Fixed;
    /// Rewrite the log when it has grown by this share since the last rewrite. `0` means never.
    auto_aof_rewrite_percentage: u32 = Integer(0, INT_MAX), "100";
    /// Do not rewrite a log that is smaller than this.
    auto_aof_rewrite_min_size: usize = Size(0, i64::MAX), "64mb";
    /// Do not sync the log while a snapshot is being written.
    no_appendfsync_on_rewrite: bool = YesNo, "no";
    /// Note the time in the log, so that redis-check-aof can cut it at a chosen second.
    aof_timestamp_enabled: bool = YesNo, "no";
    /// Start even if the log's last command is cut short, and drop that command.
    aof_load_truncated: bool = YesNo, "yes";
    /// Start even if up to so many bytes at the log's end are damaged, and drop them.
    aof_load_corrupt_tail_max_size: usize = Integer(0, i64::MAX), "0";
    /// Microseconds to rest after each key or logged command at start-up, to try clients on `LOADING`.
    key_load_delay: u64 = Integer(0, INT_MAX), "0", Hidden;
    /// How SIGTERM stops the server: `default`, or any of `save`, `nosave`, `now` and `force`.
    shutdown_on_sigterm: ShutdownOptions = ShutdownSyntax, "default";
    /// The same for SIGINT.
    shutdown_on_sigint: ShutdownOptions = ShutdownSyntax, "default";
    /// Compress strings in snapshots and in the payloads of DUMP.
    rdbcompression: bool = YesNo, "yes";

    // Replication

    /// Host and port of the primary to follow. REPLICAOF changes it.
    replicaof: Option<Address> = AddressSyntax, "", Fixed, Alias("slaveof");
    /// Password with which to log in to the primary.
    masterauth: Vec<u8> = Verbatim, "";
    /// User as whom to log in to the primary.
    masteruser: Vec<u8> = Verbatim, "";
    /// Refuse clients' writes while a replica.
    replica_read_only: bool = YesNo, "yes", Alias("slave-read-only");
    /// Answer from the data while the link to the primary is down.
    replica_serve_stale_data: bool = YesNo, "yes", Alias("slave-serve-stale-data");
    /// Go on applying the primary's writes while the disk fails.
    replica_ignore_disk_write_errors: bool = YesNo, "no";
    /// Sentinel promotes the replica with the lowest, but never one with `0`.
    replica_priority: u32 = Integer(0, INT_MAX), "100", Alias("slave-priority");
    /// Let Sentinel tell clients of this replica.
    replica_announced: bool = YesNo, "yes";
    /// Address that the primary reports for this replica, if not that of its connection.
    replica_announce_ip: Vec<u8> = Verbatim, "", Alias("slave-announce-ip");
    /// Port that the primary reports for this replica, if not the one it listens on.
    replica_announce_port: u16 = Integer(0, 65535), "0", Alias("slave-announce-port");
    /// How much of the stream is kept, so that a replica can go on after a broken link.
    repl_backlog_size: usize = Size(1, i64::MAX), "1mb";
    /// Seconds without a replica after which a primary frees its backlog. `0` means never.
    repl_backlog_ttl: u64 = Integer(0, i64::MAX), "3600";
    /// Seconds between a primary's pings to its replicas.
    repl_ping_replica_period: u64 = Integer(1, INT_MAX), "10", Alias("repl-ping-slave-period");
    /// Seconds of silence after which either end gives a link up.
    repl_timeout: u64 = Integer(1, INT_MAX), "60";
    /// Refuse writes while fewer replicas than this are keeping up.
    min_replicas_to_write: usize = Integer(0, INT_MAX), "0", Alias("min-slaves-to-write");
    /// Most seconds since its last acknowledgement for a replica to count as keeping up.
    min_replicas_max_lag: u64 = Integer(0, INT_MAX), "10", Alias("min-slaves-max-lag");

    // Cluster

    /// `single` makes the server a Redis Cluster of one node, for clients that expect a cluster.
    cluster_enabled: bool = ClusterMode, "no", Fixed;
    /// IP address that cluster clients are given. By default, the one that each has reached.
    cluster_announce_ip: String = AnnouncedHost, "";
    /// Host name that cluster clients are given beside the IP address.
    cluster_announce_hostname: String = AnnouncedHost, "";
    /// Port that cluster clients are given. `0` means `port`.
    cluster_announce_port: u16 = Integer(0, 65_535), "0";
    /// Port that cluster clients on TLS are given. `0` means `tls-port`.
    cluster_announce_tls_port: u16 = Integer(0, 65_535), "0";
    /// What cluster clients connect to: `ip`, `hostname`, or `unknown-endpoint` for the host they know.
    cluster_preferred_endpoint_type: Endpoint = ENDPOINTS, "ip";

    // Scripts

    /// Milliseconds after which a running script lets other clients in, to be told BUSY or to kill it. `0` is never.
    busy_reply_threshold: u64 = Integer(0, i64::MAX), "5000", Alias("lua-time-limit");
    /// Most memory of the Lua state for scripts, and of the one for functions.
    lua_memory_limit: usize = Size(MB, i64::MAX), "1gb";

    // Data

    /// Number of databases.
    databases: usize = Integer(1, 1 << 16), "16", Fixed;
    /// Most fields of a packed hash.
    hash_max_listpack_entries: usize = Integer(0, i64::MAX), "512", Alias("hash-max-ziplist-entries");
    /// Longest field or value of a packed hash.
    hash_max_listpack_value: usize = Size(0, i64::MAX), "64", Alias("hash-max-ziplist-value");
    /// Size of a list's blocks: so many elements, or -1 to -5 for 4 to 64 KB.
    list_max_listpack_size: i32 = Integer(i32::MIN as i64, INT_MAX), "-2", Alias("list-max-ziplist-size");
    /// Most members of a packed set of integers.
    set_max_intset_entries: usize = Integer(0, i64::MAX), "512";
    /// Most members of any other packed set.
    set_max_listpack_entries: usize = Integer(0, i64::MAX), "128";
    /// Longest member of a packed set.
    set_max_listpack_value: usize = Integer(0, i64::MAX), "64";
    /// Most members of a packed sorted set.
    zset_max_listpack_entries: usize = Integer(0, i64::MAX), "128", Alias("zset-max-ziplist-entries");
    /// Longest member of a packed sorted set.
    zset_max_listpack_value: usize = Size(0, i64::MAX), "64", Alias("zset-max-ziplist-value");
    /// Size at which a stream starts a new block. `0` is no limit.
    stream_node_max_bytes: usize = Size(0, i64::MAX), "4096";
    /// Most entries in a stream's block. `0` is no limit.
    stream_node_max_entries: usize = Integer(0, i64::MAX), "100";
    /// Seconds for which a new stream remembers an idempotent id.
    stream_idmp_duration: i64 = Integer(1, 86_400), "100";
    /// Most idempotent ids that a new stream remembers for each producer.
    stream_idmp_maxsize: i64 = Integer(1, 10_000), "100";
    /// Largest HyperLogLog in the sparse form.
    hll_sparse_max_bytes: usize = Size(0, i64::MAX), "3000";
    /// Rate of false positives of a Bloom filter that is created without one.
    bf_error_rate: f64 = ErrorRate, "0.01";
    /// Capacity of a Bloom filter that is created without one.
    bf_initial_size: u64 = Integer(*BLOOM_CAPACITIES.start(), *BLOOM_CAPACITIES.end()), "100";
    /// How many times more a Bloom filter's next part holds than its last. `0` stops growth.
    bf_expansion_factor: u32 = Integer(*BLOOM_EXPANSIONS.start(), *BLOOM_EXPANSIONS.end()), "2";
}
