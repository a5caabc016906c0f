//! Values that a client spells out byte by byte.

use crate::{
    Target,
    samples::{self, LOW_THRESHOLDS},
    server::Server,
    words,
};

/// An input is a byte that chooses the version and the thresholds, and then a value.
pub const RESTORE: Target = Target {
    name: "restore",
    run: restore,
    seeds: || {
        let values = samples::encoded_values().into_iter();
        values.flat_map(|value| [0, 1].map(|choice| [&[choice], &value[..]].concat())).collect()
    },
    dictionary: samples::binary_words,
    mutate: |_, _| None,
};

fn restore(input: &[u8]) {
    const VERSIONS: [u16; 4] = [14, 9, 12, 80];
    /// It stands for any checksum.
    const NO_CHECKSUM: [u8; 8] = [0; 8];
    let [choice, value @ ..] = input else { return };
    let version = VERSIONS[usize::from(choice >> 1) % VERSIONS.len()];
    let payload = [value, &version.to_le_bytes(), &NO_CHECKSUM].concat();
    let mut server =
        Server::start(&[], if choice & 1 == 0 { &[] } else { LOW_THRESHOLDS }).unwrap();
    if !server.call_words(&[b"RESTORE", b"k", b"0", &payload]).is_error() {
        server.exercise_keys();
    }
}

/// An input is a string. One in the dense form is repeated up to the length that it needs.
pub const HYPERLOGLOG: Target = Target {
    name: "hyperloglog",
    run: hyperloglog,
    seeds: || {
        let mut server = Server::new();
        let lines = ["PFADD k", "PFADD k a", "PFADD k b c d e f g h i j k", "PFDEBUG TODENSE k"];
        let string = |line| {
            server.call(line);
            server.call("GETRANGE k 0 99").bytes().to_vec()
        };
        lines.map(string).into()
    },
    dictionary: || words(r#"HYLL "\x7f\xff" "\x7f\xfe" "\x3f" "\xff" "\x80" "\x40\x00""#),
    mutate: |_, _| None,
};

fn hyperloglog(input: &[u8]) {
    const DENSE_LEN: usize = 16 + 12_288;
    let mut string = input.to_vec();
    if let [b'H', b'Y', b'L', b'L', 0, rest @ ..] = input {
        string.extend(rest.iter().cycle().take(DENSE_LEN.saturating_sub(input.len())));
    }
    let mut server = Server::new();
    server.call_words(&[b"MSET", b"k", &string, b"copy", &string]);
    server.call_words(&[b"PFADD", b"k", input]);
    let lines = "PFCOUNT copy; PFADD other a b; PFCOUNT copy other; PFDEBUG DECODE copy; \
                 PFADD k a b c d e f g h; PFCOUNT k; PFMERGE other k copy; PFCOUNT other; \
                 CONFIG SET hll-sparse-max-bytes 0; PFADD k i j; PFDEBUG TODENSE copy";
    lines.split(';').for_each(|line| drop(server.call(line)));
}
