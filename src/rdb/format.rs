//! The format's numbers: versions, opcodes and value types.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u16);

impl Version {
    /// The oldest that we write: Redis 5's.
    pub const BASE: Self = Self(9);
    pub const LISTPACKS: Self = Self(10);
    pub const FUNCTIONS: Self = Self(10);
    /// The last that Redis and Valkey share.
    pub const SHARED: Self = Self(11);
    pub const FIELD_DEADLINES: Self = Self(12);
    /// Redis 8.8's, which holds any data.
    pub const LATEST: Self = Self(14);
    /// Valkey 9's. It gives its own meanings to the numbers that follow the shared ones.
    pub const VALKEY: Self = Self(80);

    pub(super) fn is_readable(self) -> bool {
        self <= Self::LATEST || self == Self::VALKEY
    }
}

/// What a file says of a key beside its name and value.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct KeyInfo {
    pub deadline_ms: Option<i64>,
    pub idle_seconds: Option<u64>,
    /// The logarithmic counter of LFU eviction.
    pub frequency: Option<u8>,
}

pub mod opcode {
    /// Redis's metadata of modules, or Valkey's state of a slot migration.
    pub const EXTENSION: u8 = 243;
    pub const SLOT_INFO: u8 = 244;
    pub const FUNCTION: u8 = 245;
    pub const FUNCTION_PRERELEASE: u8 = 246;
    pub const MODULE_AUX: u8 = 247;
    pub const IDLE: u8 = 248;
    pub const FREQUENCY: u8 = 249;
    pub const AUX: u8 = 250;
    pub const SIZE_HINT: u8 = 251;
    pub const DEADLINE_MS: u8 = 252;
    pub const DEADLINE_SECONDS: u8 = 253;
    pub const SELECT: u8 = 254;
    pub const END: u8 = 255;
}

/// The byte that tells a value's type and form.
pub mod kind {
    pub const STRING: u8 = 0;
    pub const LIST: u8 = 1;
    pub const SET: u8 = 2;
    pub const SORTED_SET_TEXT_SCORES: u8 = 3;
    pub const HASH: u8 = 4;
    pub const SORTED_SET: u8 = 5;
    pub const MODULE: u8 = 7;
    pub const HASH_ZIPMAP: u8 = 9;
    pub const LIST_ZIPLIST: u8 = 10;
    pub const SET_INTSET: u8 = 11;
    pub const SORTED_SET_ZIPLIST: u8 = 12;
    pub const HASH_ZIPLIST: u8 = 13;
    pub const LIST_ZIPLISTS: u8 = 14;
    pub const STREAM_1: u8 = 15;
    pub const HASH_LISTPACK: u8 = 16;
    pub const SORTED_SET_LISTPACK: u8 = 17;
    pub const LIST_LISTPACKS: u8 = 18;
    pub const STREAM_2: u8 = 19;
    pub const SET_LISTPACK: u8 = 20;
    pub const STREAM_3: u8 = 21;
    /// In Valkey's files, its own form of a hash with deadlines.
    pub const TIMED_HASH_PRERELEASE: u8 = 22;
    pub const TIMED_HASH_LISTPACK_PRERELEASE: u8 = 23;
    pub const TIMED_HASH: u8 = 24;
    pub const TIMED_HASH_LISTPACK: u8 = 25;
    pub const STREAM_4: u8 = 26;
    pub const STREAM_5: u8 = 27;
    pub const ARRAY: u8 = 28;

    /// For messages.
    pub fn name(kind: u8) -> &'static str {
        match kind {
            STRING => "string",
            LIST | LIST_ZIPLIST | LIST_ZIPLISTS | LIST_LISTPACKS => "list",
            SET | SET_INTSET | SET_LISTPACK => "set",
            SORTED_SET_TEXT_SCORES | SORTED_SET | SORTED_SET_ZIPLIST | SORTED_SET_LISTPACK => {
                "zset"
            }
            HASH | HASH_ZIPMAP | HASH_ZIPLIST | HASH_LISTPACK => "hash",
            TIMED_HASH_PRERELEASE..=TIMED_HASH_LISTPACK => "hash",
            STREAM_1 | STREAM_2 | STREAM_3 | STREAM_4 | STREAM_5 => "stream",
            MODULE => "module",
            ARRAY => "array",
            _ => "unknown",
        }
    }
}

/// The first byte of a length, or of a string in a special form. Below these, its top two bits
/// tell a length of 6 bits from one of 14.
pub mod prefix {
    pub const LEN_14: u8 = 0x40;
    pub const LEN_32: u8 = 0x80;
    pub const LEN_64: u8 = 0x81;
    pub const INTEGER_8: u8 = 0xc0;
    pub const INTEGER_16: u8 = 0xc1;
    pub const INTEGER_32: u8 = 0xc2;
    pub const COMPRESSED: u8 = 0xc3;
}
