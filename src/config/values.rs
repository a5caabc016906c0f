//! The values of settings that are more than a number or a word.

use std::{os::unix::ffi::OsStrExt, path::PathBuf};

use super::syntax::{Integer, OneOf, Syntax, Verbatim, parse_size, words};
use crate::text::parse_unsigned;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Port {
    #[default]
    Off,
    /// Any free port.
    Auto,
    Number(u16),
}

impl Port {
    /// Zero until the server listens on one.
    pub fn number(self) -> u16 {
        if let Self::Number(number) = self { number } else { 0 }
    }
}

pub(super) struct PortSyntax;

impl Syntax<Port> for PortSyntax {
    fn assign(&self, value: &mut Port, text: &[u8]) -> Result<(), String> {
        if text.eq_ignore_ascii_case(b"auto") {
            *value = Port::Auto;
            return Ok(());
        }
        let mut number = 0;
        Integer(0, u16::MAX.into()).assign(&mut number, text)?;
        *value = if number == 0 { Port::Off } else { Port::Number(number) };
        Ok(())
    }

    fn show(&self, value: &Port) -> Vec<u8> {
        match value {
            Port::Off => "0".into(),
            Port::Auto => "auto".into(),
            Port::Number(number) => number.to_string().into(),
        }
    }
}

/// A directory that exists, kept as an absolute path because the server never changes directory.
pub(super) struct Directory;

impl Syntax<PathBuf> for Directory {
    fn assign(&self, value: &mut PathBuf, text: &[u8]) -> Result<(), String> {
        let mut path: Option<PathBuf> = None;
        Verbatim.assign(&mut path, text)?;
        // The trailing dot makes a plain file fail as "not a directory".
        *value =
            path.unwrap_or_default().join(".").canonicalize().map_err(|error| error.to_string())?;
        Ok(())
    }

    fn show(&self, value: &PathBuf) -> Vec<u8> {
        value.as_os_str().as_bytes().into()
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum LogLevel {
    Debug,
    Verbose,
    #[default]
    Notice,
    Warning,
    Nothing,
}

pub(super) const LOG_LEVELS: OneOf<LogLevel> = OneOf(&[
    ("debug", LogLevel::Debug),
    ("verbose", LogLevel::Verbose),
    ("notice", LogLevel::Notice),
    ("warning", LogLevel::Warning),
    ("nothing", LogLevel::Nothing),
]);

/// Who may use a dangerous feature.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Audience {
    #[default]
    Nobody,
    Everybody,
    LocalClients,
}

pub(super) const AUDIENCES: OneOf<Audience> = OneOf(&[
    ("no", Audience::Nobody),
    ("yes", Audience::Everybody),
    ("local", Audience::LocalClients),
]);

/// How much unsent output a client may have. Zero means no limit.
#[derive(Clone, Copy, Default)]
pub struct OutputLimit {
    pub hard_size: usize,
    /// It may stay above this for `soft_seconds`.
    pub soft_size: usize,
    pub soft_seconds: u64,
}

#[derive(Clone, Copy, Default)]
pub struct OutputLimits {
    pub normal: OutputLimit,
    pub replica: OutputLimit,
    pub pubsub: OutputLimit,
}

/// Groups of `class hard soft seconds`. Classes that are not named keep their limits.
pub(super) struct OutputLimitsSyntax;

impl Syntax<OutputLimits> for OutputLimitsSyntax {
    const TAKES_SEVERAL_WORDS: bool = true;

    fn assign(&self, value: &mut OutputLimits, text: &[u8]) -> Result<(), String> {
        let words = words(text);
        let (groups, []) = words.as_chunks() else {
            return Err("Wrong number of arguments in buffer limit configuration.".into());
        };
        for [class, hard, soft, seconds] in groups {
            let limit = match &class.to_ascii_lowercase()[..] {
                b"normal" => &mut value.normal,
                b"replica" | b"slave" => &mut value.replica,
                b"pubsub" => &mut value.pubsub,
                _ => {
                    return Err(
                        "Invalid client class specified in buffer limit configuration.".into()
                    );
                }
            };
            let (Some(hard), Some(soft), Some(soft_seconds)) =
                (parse_size(hard), parse_size(soft), parse_unsigned(seconds))
            else {
                return Err(
                    "Error in hard, soft or soft_seconds setting in buffer limit configuration."
                        .into(),
                );
            };
            *limit =
                OutputLimit { hard_size: hard as usize, soft_size: soft as usize, soft_seconds };
        }
        Ok(())
    }

    fn show(&self, value: &OutputLimits) -> Vec<u8> {
        let classes =
            [("normal", value.normal), ("slave", value.replica), ("pubsub", value.pubsub)];
        let show = |(class, limit): (_, OutputLimit)| {
            format!("{class} {} {} {}", limit.hard_size, limit.soft_size, limit.soft_seconds)
        };
        classes.map(show).join(" ").into()
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum ClientCertificates {
    Ignored,
    #[default]
    Required,
    /// One that is shown must be valid.
    Optional,
}

pub(super) const CLIENT_CERTIFICATES: OneOf<ClientCertificates> = OneOf(&[
    ("no", ClientCertificates::Ignored),
    ("yes", ClientCertificates::Required),
    ("optional", ClientCertificates::Optional),
]);
