//! The values of the persistence settings, and the defaults that depend on each other.

use std::{ffi::OsString, os::unix::ffi::OsStringExt};

use super::{
    Config,
    syntax::{OneOf, Syntax, words},
};
use crate::text::parse_unsigned;

impl Config {
    /// Has the server keep its data in `dir` even if no setting asks for that, as the `cinnabar`
    /// program does. Otherwise a server touches no file until a setting or a command tells it to.
    pub fn durable_by_default(mut self) -> Self {
        self.given.fields.insert("dir");
        self
    }

    /// Decides on the log and the save rules, where no setting has. Returns whether the server
    /// is to look for data in its directory.
    pub(crate) fn settle_persistence(&mut self) -> bool {
        let is_given = |field| self.given.fields.contains(field);
        let uses_files = is_given("dir")
            || is_given("dbfilename")
            || (is_given("appendonly") && self.appendonly)
            || (is_given("save") && !self.save.is_empty());
        let is_log_undecided = !is_given("appendonly");
        if !uses_files {
            self.save.clear();
        }
        if is_log_undecided {
            self.appendonly = self.logs_by_default();
        }
        uses_files
    }

    /// A server without save rules is taken for a cache.
    pub(super) fn logs_by_default(&self) -> bool {
        !self.save.is_empty()
    }
}

/// Save once there have been so many changes, and so many seconds since the last save.
#[derive(Clone, Copy)]
pub struct SaveRule {
    pub seconds: u64,
    pub change_count: u64,
}

pub(super) struct SaveRules;

impl Syntax<Vec<SaveRule>> for SaveRules {
    const TAKES_SEVERAL_WORDS: bool = true;

    fn assign(&self, value: &mut Vec<SaveRule>, text: &[u8]) -> Result<(), String> {
        let rule = |pair: &[&[u8]]| {
            let seconds = parse_unsigned(pair[0]).filter(|seconds| *seconds > 0)?;
            Some(SaveRule { seconds, change_count: parse_unsigned(pair.get(1)?)? })
        };
        *value = (words(text).chunks(2).map(rule).collect::<Option<_>>())
            .ok_or("Invalid save parameters")?;
        Ok(())
    }

    fn show(&self, value: &Vec<SaveRule>) -> Vec<u8> {
        let show = |rule: &SaveRule| format!("{} {}", rule.seconds, rule.change_count);
        value.iter().map(show).collect::<Vec<_>>().join(" ").into()
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum SyncPolicy {
    #[default]
    EverySecond,
    Always,
    Never,
}

pub(super) const SYNC_POLICIES: OneOf<SyncPolicy> = OneOf(&[
    ("everysec", SyncPolicy::EverySecond),
    ("always", SyncPolicy::Always),
    ("no", SyncPolicy::Never),
]);

/// The name of one file, without a directory.
pub(super) struct FileName;

impl Syntax<OsString> for FileName {
    fn assign(&self, value: &mut OsString, text: &[u8]) -> Result<(), String> {
        if matches!(text, b"" | b"." | b"..") || text.iter().any(|byte| b"/\\\0".contains(byte)) {
            return Err("argument must be a file name, not a path".into());
        }
        *value = OsString::from_vec(text.into());
        Ok(())
    }

    fn show(&self, value: &OsString) -> Vec<u8> {
        value.clone().into_vec()
    }
}

/// How to stop, as SHUTDOWN's options or a signal's setting say.
#[derive(Clone, Copy, Default)]
pub struct ShutdownOptions {
    /// Whether to write a dump. Left open, it is written if there are save rules.
    pub saves: Option<bool>,
    /// Do not wait for replicas.
    pub is_immediate: bool,
    /// Stop even if data cannot be saved.
    pub is_forced: bool,
}

pub(super) struct ShutdownSyntax;

impl Syntax<ShutdownOptions> for ShutdownSyntax {
    const TAKES_SEVERAL_WORDS: bool = true;

    fn assign(&self, value: &mut ShutdownOptions, text: &[u8]) -> Result<(), String> {
        const NAMES: OneOf<usize> =
            OneOf(&[("default", 0), ("save", 1), ("nosave", 2), ("now", 3), ("force", 4)]);
        let (mut is_named, mut index) = ([false; 5], 0);
        for word in words(text) {
            NAMES.assign(&mut index, word)?;
            is_named[index] = true;
        }
        let [_, save, nosave, is_immediate, is_forced] = is_named;
        if save && nosave {
            return Err("shutdown options SAVE and NOSAVE can't be used simultaneously".into());
        }
        *value =
            ShutdownOptions { saves: (save || nosave).then_some(save), is_immediate, is_forced };
        Ok(())
    }

    fn show(&self, value: &ShutdownOptions) -> Vec<u8> {
        let names = [
            value.saves.map(|saves| if saves { "save" } else { "nosave" }),
            value.is_immediate.then_some("now"),
            value.is_forced.then_some("force"),
        ];
        let names: Vec<_> = names.into_iter().flatten().collect();
        if names.is_empty() { "default".into() } else { names.join(" ").into() }
    }
}
