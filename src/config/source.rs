//! Reads settings from a config file and from command-line flags, as redis-server does.

use std::{
    ffi::{OsStr, OsString},
    io::Read,
    os::unix::ffi::OsStrExt,
    path::Path,
};

use super::{Config, Setting};
use crate::text::{Quoted, split_words};

const INCLUDE_DEPTH_MAX: usize = 16;

/// A config file or flag that cannot be used: where it is, and why.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct ConfigError {
    place: String,
    cause: String,
}

impl Config {
    /// Reads `[file] [--name value ...]`. Flags override the file, and the file `-` is standard input.
    pub fn from_args(args: impl IntoIterator<Item: Into<OsString>>) -> Result<Self, ConfigError> {
        Self::default().with_args(args)
    }

    /// Like [`Self::from_args`], on top of the settings so far.
    pub fn with_args(
        mut self,
        args: impl IntoIterator<Item: Into<OsString>>,
    ) -> Result<Self, ConfigError> {
        let args: Vec<OsString> = args.into_iter().map(Into::into).collect();
        let mut args = args.iter().map(|arg| arg.as_bytes()).peekable();
        if let Some(file) = args.next_if(|arg| !arg.starts_with(b"--")) {
            self.given.beneath_file = Some(self.clone().into());
            self.read_file(OsStr::from_bytes(file).as_ref(), 0)?;
            self.given.file =
                Path::new(OsStr::from_bytes(file)).canonicalize().ok().filter(|_| file != b"-");
        }
        while let Some(flag) = args.next() {
            let name = flag.split(u8::is_ascii_whitespace).next().unwrap_or_default();
            let place = String::from_utf8_lossy(name).escape_debug().to_string();
            let fail = |cause: &str| ConfigError { place: place.clone(), cause: cause.into() };
            let line =
                flag.strip_prefix(b"--").ok_or_else(|| fail("expected a flag such as --port"))?;
            let mut words = split_words(line).map_err(|error| fail(&error.to_string()))?;
            // The first value may itself start with dashes; only `--save` may go without one.
            if words.len() == 1 {
                let may_be_empty = words[0].eq_ignore_ascii_case(b"save");
                let value = args.next_if(|arg| !(may_be_empty && arg.starts_with(b"--")));
                words.extend(value.or(may_be_empty.then_some(b"")).map(Vec::from));
            }
            words.extend(
                std::iter::from_fn(|| args.next_if(|arg| !arg.starts_with(b"--"))).map(Vec::from),
            );
            self.apply(&words, &place, 0)?;
        }
        Ok(self)
    }

    fn read_file(&mut self, path: &Path, depth: usize) -> Result<(), ConfigError> {
        let fail = |cause: String| ConfigError { place: path.display().to_string(), cause };
        let mut text = Vec::new();
        let outcome = match path.to_str() {
            Some("-") => std::io::stdin().read_to_end(&mut text),
            _ => std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut text)),
        };
        outcome.map_err(|error| fail(format!("cannot read the config file: {error}")))?;
        if text.contains(&0) {
            return Err(fail("the file holds NUL bytes, as UTF-16 does; save it as UTF-8".into()));
        }
        for (number, line) in lines(&text) {
            let place = format!("{}, line {number}", path.display());
            match split_words(line) {
                Ok(words) => self.apply(&words, &place, depth)?,
                Err(error) => return Err(ConfigError { place, cause: error.to_string() }),
            }
        }
        Ok(())
    }

    /// Values are never quoted in an error, because they may be passwords.
    fn apply(&mut self, words: &[Vec<u8>], place: &str, depth: usize) -> Result<(), ConfigError> {
        let (name, values) =
            words.split_first().map_or((&[][..], words), |(name, values)| (name, values));
        let fail = |cause: &str| ConfigError {
            place: place.into(),
            cause: format!("{}: {cause}", Quoted(name)),
        };
        match (&*String::from_utf8_lossy(name).to_ascii_lowercase(), values) {
            ("include", [_]) if depth == INCLUDE_DEPTH_MAX => {
                Err(fail("files include each other in a circle"))
            }
            ("include", [pattern]) => self.include(OsStr::from_bytes(pattern).as_ref(), depth + 1),
            ("user", [_, ..]) => {
                self.users.push((place.into(), words.to_vec()));
                Ok(())
            }
            ("rename-command", [old, new]) => {
                self.renamed_commands.push([old.clone(), new.clone()]);
                Ok(())
            }
            ("rename-command", _) => {
                Err(fail("takes a command and its new name, or \"\" for none"))
            }
            // The first rule replaces the defaults, and later ones add to it.
            ("save", rules) if self.is_given("save") && !rules.concat().is_empty() => {
                let mut all = self.save.clone();
                self.set("save", rules.join(&b' ')).map_err(|error| fail(&error.to_string()))?;
                all.append(&mut self.save);
                self.save = all;
                Ok(())
            }
            ("loadmodule", [path, ..]) if is_bloom_module(path) => Ok(()),
            ("loadmodule", [_, ..]) => {
                Err(fail("Cinnabar loads no modules; only Bloom filters are built in"))
            }
            (name, values) => {
                let takes_one =
                    Setting::find(name).is_some_and(|setting| !setting.takes_several_words);
                if takes_one && values.len() != 1 {
                    return Err(fail(
                        "takes one value; quote it if it has spaces, and put comments on their own lines",
                    ));
                }
                self.set(name, values.join(&b' ')).map_err(|error| fail(&error.to_string()))
            }
        }
    }

    /// The last part of the path may be a pattern, and may then match no file.
    fn include(&mut self, pattern: &Path, depth: usize) -> Result<(), ConfigError> {
        let glob = crate::text::Glob::new(pattern.file_name().unwrap_or_default().as_bytes());
        if glob.literal().is_some() {
            return self.read_file(pattern, depth);
        }
        let files = std::fs::read_dir(pattern.with_file_name(".")).into_iter().flatten().flatten();
        let mut names: Vec<_> = files.map(|file| file.file_name()).collect();
        names.retain(|name| glob.matches(name.as_bytes()) && !name.as_bytes().starts_with(b"."));
        names.sort();
        names.iter().try_for_each(|name| self.read_file(&pattern.with_file_name(name), depth))
    }
}

/// The lines of a config or ACL file that say something, with their numbers.
pub fn lines(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let lines = text
        .split(|byte| *byte == b'\n')
        .flat_map(|line| line.trim_ascii_end().split(|byte| *byte == b'\r'));
    (1..)
        .zip(lines.map(<[u8]>::trim_ascii))
        .filter(|(_, line)| !line.is_empty() && !line.starts_with(b"#"))
}

fn is_bloom_module(path: &[u8]) -> bool {
    let name = Path::new(OsStr::from_bytes(path)).file_name().unwrap_or_default().as_bytes();
    name.starts_with(b"redisbloom") || name.starts_with(b"rebloom")
}
