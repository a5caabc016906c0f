//! What a script declares about itself: its flags, and the `#!` line that carries them.

use crate::{
    engine::command::{self, Command},
    resp::{Error, Result},
    text::split_words,
};

#[derive(Clone, Copy, Default)]
pub struct Flags(u8);

impl Flags {
    pub const NO_WRITES: Self = Self(1);
    pub const ALLOW_OOM: Self = Self(1 << 1);
    pub const ALLOW_STALE: Self = Self(1 << 2);
    pub const NO_CLUSTER: Self = Self(1 << 3);
    pub const ALLOW_CROSS_SLOT_KEYS: Self = Self(1 << 4);

    /// In the order of their bits.
    const NAMES: [&str; 5] =
        ["no-writes", "allow-oom", "allow-stale", "no-cluster", "allow-cross-slot-keys"];

    /// `None` if no flag has that name.
    pub fn with(self, name: &[u8]) -> Option<Self> {
        let bit = Self::NAMES.iter().position(|known| known.as_bytes() == name)?;
        Some(Self(self.0 | 1 << bit))
    }

    #[inline]
    pub fn has(self, flag: Self) -> bool {
        self.0 & flag.0 != 0
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> + Clone {
        (0..).zip(Self::NAMES).filter(move |(bit, _)| self.0 >> bit & 1 != 0).map(|(_, name)| name)
    }

    /// The flags of the command that runs such a script.
    pub fn applied_to(self, command: &Command) -> u32 {
        use command::Flag::{self, *};
        let writes = !self.has(Self::NO_WRITES);
        let bits_if = |holds: bool, flag| if holds { Flag::bits(&[flag]) } else { 0 };
        command.flags & !Flag::bits(&[Stale, MayReplicate])
            | bits_if(writes, Write)
            | bits_if(writes && !self.has(Self::ALLOW_OOM), DenyOom)
            | bits_if(self.has(Self::ALLOW_STALE), Stale)
    }
}

/// Splits before the first line break, so that the code keeps its line numbers.
fn split_first_line(source: &[u8]) -> Option<(&[u8], &[u8])> {
    memchr::memchr(b'\n', source).map(|end| source.split_at(end))
}

/// A script's flags, if it has a `#!` line, and its code.
pub fn parse_script(body: &[u8]) -> Result<(Option<Flags>, &[u8])> {
    if !body.starts_with(b"#!") {
        return Ok((None, body));
    }
    let (line, code) = split_first_line(body).ok_or(Error::new("ERR Invalid script shebang"))?;
    let words =
        split_words(line).map_err(|_| Error::new("ERR Invalid engine in script shebang"))?;
    if words[0] != b"#!lua" {
        return Err(Error::joined(&[b"ERR Unexpected engine in script shebang: ", &words[0]]));
    }
    let mut flags = Flags::default();
    for option in &words[1..] {
        let Some(names) = option.strip_prefix(b"flags=") else {
            return Err(Error::joined(&[b"ERR Unknown lua shebang option: ", option]));
        };
        for name in names.split(|byte| *byte == b',').filter(|_| !names.is_empty()) {
            let unexpected = || Error::joined(&[b"ERR Unexpected flag in script shebang: ", name]);
            flags = flags.with(name).ok_or_else(unexpected)?;
        }
    }
    Ok((Some(flags), code))
}

/// A function library's name and code.
pub fn parse_library(source: &[u8]) -> Result<(Box<[u8]>, &[u8])> {
    const INVALID: Error = Error::new("ERR Invalid library metadata");
    if !source.starts_with(b"#!") {
        return Err(Error::new("ERR Missing library metadata"));
    }
    let (line, code) = split_first_line(source).ok_or(INVALID)?;
    let words = split_words(line).map_err(|_| INVALID)?;
    let mut name = None;
    for option in &words[1..] {
        let Some((_, value)) =
            option.split_at_checked(5).filter(|(key, _)| key.eq_ignore_ascii_case(b"name="))
        else {
            return Err(Error::joined(&[b"ERR Invalid metadata value given: ", option]));
        };
        if name.replace(value).is_some() {
            return Err(Error::new(
                "ERR Invalid metadata value, name argument was given multiple times",
            ));
        }
    }
    let name = name.ok_or(Error::new("ERR Library name was not given"))?;
    check_name(name)?;
    let engine = &words[0][2..];
    if !engine.eq_ignore_ascii_case(b"lua") {
        return Err(Error::joined(&[b"ERR Engine '", engine, b"' not found"]));
    }
    Ok((name.into(), code))
}

/// Of a library or a function.
pub fn check_name(name: &[u8]) -> Result {
    if !name.is_empty() && name.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_') {
        return Ok(());
    }
    Err(Error::new(
        "ERR Library names can only contain letters, numbers, or underscores(_) and must be at least one character long",
    ))
}
