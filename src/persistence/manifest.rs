//! The list of the log's files, in Redis's format: a base, then increments to replay in order.
//!
//! ```text
//! file appendonly.aof.2.base.rdb seq 2 type b
//! file appendonly.aof.2.incr.aof seq 2 type i
//! ```

use std::{
    ffi::{OsStr, OsString},
    fs, io,
    os::unix::ffi::OsStrExt,
    path::PathBuf,
};

use super::files::{self, At, Paths, if_present};
use crate::{
    config::lines,
    text::{parse_unsigned, quote_if_needed, split_words},
};

#[derive(Clone, PartialEq)]
pub struct Part {
    pub name: OsString,
    pub sequence: u64,
}

impl Part {
    pub fn path(&self, paths: &Paths) -> PathBuf {
        paths.log_directory.join(&self.name)
    }
}

#[derive(Clone, Default)]
pub struct Manifest {
    pub base: Option<Part>,
    pub increments: Vec<Part>,
}

impl Manifest {
    pub fn path(paths: &Paths) -> PathBuf {
        paths.log_file("manifest")
    }

    pub fn read(paths: &Paths) -> io::Result<Option<Self>> {
        let path = Self::path(paths);
        let text = if_present(fs::read(&path)).at(&path)?;
        text.map(|text| Self::parse(&text).map_err(io::Error::other).at(&path)).transpose()
    }

    fn parse(text: &[u8]) -> Result<Self, String> {
        let mut manifest = Self::default();
        for (number, line) in lines(text) {
            let follows = |part: &Part| {
                manifest.increments.last().is_none_or(|last| last.sequence < part.sequence)
            };
            match parse_line(line) {
                Some((b'b', part)) if manifest.base.is_none() => manifest.base = Some(part),
                Some((b'i', part)) if follows(&part) => manifest.increments.push(part),
                // A file that Redis has replaced and not yet deleted.
                Some((b'h', _)) => {}
                _ => return Err(format!("line {number} is damaged")),
            }
        }
        if manifest.parts().next().is_none() {
            return Err("it names no file".into());
        }
        Ok(manifest)
    }

    pub fn write(&self, paths: &Paths) -> io::Result<()> {
        let kinds = self.base.iter().map(|_| 'b').chain(std::iter::repeat('i'));
        let line = |(Part { name, sequence }, kind): (&Part, char)| {
            let name = quote_if_needed(name.as_bytes());
            format!("file {name} seq {sequence} type {kind}\n")
        };
        let text: String = self.parts().zip(kinds).map(line).collect();
        files::replace(&Self::path(paths), text.as_bytes())
    }

    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.base.iter().chain(&self.increments)
    }

    pub fn next_base(&self, paths: &Paths) -> Part {
        next_part(paths, self.base.as_ref(), "base.rdb")
    }

    pub fn next_increment(&self, paths: &Paths) -> Part {
        next_part(paths, self.increments.last(), "incr.aof")
    }
}

fn next_part(paths: &Paths, last: Option<&Part>, suffix: &str) -> Part {
    let sequence = last.map_or(1, |last| last.sequence + 1);
    let mut name = paths.log_name.clone();
    name.push(format!(".{sequence}.{suffix}"));
    Part { name, sequence }
}

/// A line is pairs of words; later versions of Redis add pairs of their own.
fn parse_line(line: &[u8]) -> Option<(u8, Part)> {
    let words = split_words(line).ok()?;
    let (pairs, []) = words.as_chunks() else { return None };
    let field = |wanted: &str| {
        let pair = pairs.iter().find(|[name, _]| name.eq_ignore_ascii_case(wanted.as_bytes()));
        pair.map(|[_, value]| &value[..])
    };
    let name = field("file").filter(|name| !name.contains(&b'/'))?;
    let sequence = parse_unsigned(field("seq")?).filter(|sequence| *sequence < i64::MAX as u64)?;
    Some((*field("type")?.first()?, Part { name: OsStr::from_bytes(name).into(), sequence }))
}
