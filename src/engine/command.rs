//! A command's row: the only statement of its name, arity, flags, keys, categories and syntax.
//!
//! A family's file starts with `use crate::engine::command::*` and its rows.

pub use Flag::*;

pub use super::keys::{Extent, KeyFlag, KeyFlag::*, KeyUse, Keys};
use super::{Args, Context};
use crate::resp::{Reply, Result};

/// On `Err`, whatever the handler has written is replaced by the error.
pub type Handler = fn(&mut Context, &mut Args, &mut Reply) -> Result;
type KeyFinder = fn(&[&[u8]]) -> Vec<KeyUse>;

/// The rows of one file, with the documentation group and the ACL categories that they share.
pub struct Family {
    pub group: &'static str,
    pub categories: &'static [Category],
    pub commands: &'static [Command],
}

macro_rules! named {
    ($(#[$doc:meta])* $enum:ident { $($(#[$variant_doc:meta])* $variant:ident = $name:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum $enum {
            $($(#[$variant_doc])* $variant,)+
        }

        impl $enum {
            /// With Redis's names, in the order that it lists them.
            pub const ALL: &[(Self, &str)] = &[$((Self::$variant, $name),)+];

            pub const fn bits(mut set: &[Self]) -> u32 {
                let mut bits = 0;
                while let [first, rest @ ..] = set {
                    (bits, set) = (bits | 1 << *first as u32, rest);
                }
                bits
            }

            pub fn names(bits: u32) -> impl Iterator<Item = &'static str> + Clone {
                let chosen = Self::ALL.iter().filter(move |(each, name)| bits >> *each as u32 & 1 != 0 && !name.is_empty());
                chosen.map(|(_, name)| *name)
            }
        }
    };
}
pub(super) use named;

named! {
    /// Those without a name are not shown by COMMAND.
    Flag {
        Write = "write",
        ReadOnly = "readonly",
        /// It may use more memory.
        DenyOom = "denyoom",
        Module = "module",
        Admin = "admin",
        PubSub = "pubsub",
        NoScript = "noscript",
        Blocking = "blocking",
        /// It may run while data is being loaded.
        Loading = "loading",
        /// It may run on a replica that has lost its primary.
        Stale = "stale",
        SkipMonitor = "skip_monitor",
        SkipSlowlog = "skip_slowlog",
        Asking = "asking",
        Fast = "fast",
        NoAuth = "no_auth",
        NoMandatoryKeys = "no_mandatory_keys",
        NoAsyncLoading = "no_async_loading",
        NoMulti = "no_multi",
        /// Follows from the keys; no row states it.
        MovableKeys = "movablekeys",
        AllowBusy = "allow_busy",
        /// It is no write, but may have effects to log or replicate.
        MayReplicate = "",
        /// It needs `enable-debug-command`.
        Protected = "",
        /// It runs at once inside MULTI.
        NeverQueued = "",
        /// A RESP2 client may call it while subscribed.
        AllowSubscribed = "",
        /// Its first argument gives a script, whose own flags count too.
        RunsScript = "",
    }
}

named! {
    /// An ACL category.
    Category {
        Keyspace = "keyspace",
        Read = "read",
        Write = "write",
        Set = "set",
        SortedSet = "sortedset",
        List = "list",
        Hash = "hash",
        String = "string",
        Array = "array",
        Bitmap = "bitmap",
        HyperLogLog = "hyperloglog",
        Geo = "geo",
        Stream = "stream",
        PubSub = "pubsub",
        Admin = "admin",
        Fast = "fast",
        Slow = "slow",
        Blocking = "blocking",
        Dangerous = "dangerous",
        Connection = "connection",
        Transaction = "transaction",
        Scripting = "scripting",
        Bloom = "bloom",
    }
}

pub struct Command {
    /// In lower case. A subcommand is named `parent|child`.
    pub name: &'static str,
    /// How many words a request has, the name included; if negative, at least that many.
    pub arity: i32,
    /// A command without one needs a subcommand.
    pub handler: Option<Handler>,
    pub flags: u32,
    /// Beside those of the family and those that follow from the flags.
    pub categories: u32,
    pub keys: &'static [Keys],
    /// Finds the keys where `keys` cannot describe them exactly.
    pub key_finder: Option<KeyFinder>,
    /// The position of a member or field that is worth prefetching; from the end if negative.
    pub member: Option<i8>,
    pub tips: &'static [&'static str],
    pub since: &'static str,
    /// The arguments. `NX` is a keyword and `value` a string; `count:int`, `score:float`,
    /// `at:time`, `match:pattern` and `source:key` give other types, and `key` is a key. `[a]` is
    /// optional, `<a b>` a group, `a|b` a choice, and `a...` repeats.
    pub syntax: &'static str,
    pub complexity: &'static str,
    pub summary: &'static str,
}

impl Command {
    pub const fn new(name: &'static str, arity: i32, handler: Handler) -> Self {
        Self { arity, handler: Some(handler), ..Self::container(name) }
    }

    pub const fn container(name: &'static str) -> Self {
        Self {
            name,
            arity: -2,
            handler: None,
            flags: 0,
            categories: 0,
            keys: &[],
            key_finder: None,
            member: None,
            tips: &[],
            since: "",
            syntax: "",
            complexity: "",
            summary: "",
        }
    }

    pub const fn flags(self, flags: &[Flag]) -> Self {
        Self { flags: self.flags | Flag::bits(flags), ..self }
    }

    pub const fn categories(self, categories: &[Category]) -> Self {
        Self { categories: Category::bits(categories), ..self }
    }

    pub const fn keys(self, keys: &'static [Keys]) -> Self {
        Self { keys, ..self }.flags(if Keys::any_movable(keys) { &[MovableKeys] } else { &[] })
    }

    pub const fn key_finder(self, key_finder: KeyFinder) -> Self {
        Self { key_finder: Some(key_finder), ..self }
    }

    pub const fn member(self, position: i8) -> Self {
        Self { member: Some(position), ..self }
    }

    pub const fn tips(self, tips: &'static [&'static str]) -> Self {
        Self { tips, ..self }
    }

    pub const fn syntax(self, syntax: &'static str) -> Self {
        Self { syntax, ..self }
    }

    /// `since` is the first version of Redis that had the command.
    pub const fn about(
        self,
        since: &'static str,
        complexity: &'static str,
        summary: &'static str,
    ) -> Self {
        Self { since, complexity, summary, ..self }
    }

    #[inline]
    pub fn has(&self, flag: Flag) -> bool {
        self.flags >> flag as u32 & 1 != 0
    }

    #[inline]
    pub fn accepts_word_count(&self, count: usize) -> bool {
        count == self.arity as usize
            || (self.arity < 0 && count >= self.arity.unsigned_abs() as usize)
    }
}
