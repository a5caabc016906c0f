//! The settings: one table that serves the config file, the flags and CONFIG.

mod bloom;
mod cluster;
mod event_classes;
pub mod foreign;
mod memory;
mod percentiles;
mod persistence;
mod process;
mod replication;
mod rewrite;
mod source;
mod syntax;
mod table;
mod values;

use std::collections::{BTreeMap, BTreeSet};

pub use bloom::*;
pub use cluster::Endpoint;
pub use memory::{EvictionPolicy, Ranking};
pub use persistence::{ShutdownOptions, SyncPolicy};
pub use process::{LogThreshold, ProcessSettings};
pub use replication::Address;
pub use rewrite::replace_file;
pub use source::{ConfigError, lines};
pub use syntax::words;
pub use table::{Config, SETTINGS};
pub use values::*;

/// One row of the table.
pub struct Setting {
    /// The field of [`Config`]; the setting's name has dashes for its underscores.
    field: &'static str,
    pub help: &'static str,
    pub default: &'static str,
    pub traits: &'static [Trait],
    takes_several_words: bool,
    assign: fn(&mut Config, &[u8]) -> Result<(), String>,
    show: fn(&Config) -> Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Trait {
    /// CONFIG SET cannot change it.
    Fixed,
    /// CONFIG SET changes it only for those whom `enable-protected-configs` names.
    Protected,
    /// CONFIG GET shows it only by name, since tools that copy all settings must not copy it.
    Hidden,
    /// An older name that works as well.
    Alias(&'static str),
}

impl Setting {
    pub fn find(name: &str) -> Option<&'static Self> {
        let spells = |field: &str| {
            let spelled = field.bytes().map(|byte| if byte == b'_' { b'-' } else { byte });
            spelled.eq(name.bytes().map(|byte| byte.to_ascii_lowercase()))
        };
        let is_alias = |each: &Trait| matches!(each, Trait::Alias(alias) if spells(alias));
        SETTINGS.iter().find(|setting| spells(setting.field) || setting.traits.iter().any(is_alias))
    }

    pub fn name(&self) -> String {
        self.field.replace('_', "-")
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        let aliases = self.traits.iter().filter_map(|each| match each {
            Trait::Alias(alias) => Some((*alias).to_owned()),
            _ => None,
        });
        std::iter::once(self.name()).chain(aliases)
    }
}

/// What a [`Config`] remembers beside the values of its settings.
#[derive(Clone, Default)]
struct Given {
    /// See [`Config::latest_tls_edit`].
    tls_edit_count: u64,
    latest_tls_field: &'static str,
    /// The config file, as an absolute path.
    file: Option<std::path::PathBuf>,
    /// The settings that the file was read on top of, such as those of the environment.
    beneath_file: Option<std::sync::Arc<Config>>,
    log_threshold: LogThreshold,
    /// The process runs nothing but this server.
    owns_process: bool,
    /// The fields that were set, whether or not to their defaults.
    fields: BTreeSet<&'static str>,
    /// Values for Redis's settings that have no effect here.
    foreign: BTreeMap<&'static str, Vec<u8>>,
}

/// Why [`Config::set`] failed.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum SetError {
    #[error("there is no such setting")]
    Unknown,
    #[error("{0}")]
    Refused(String),
}

impl Config {
    /// Sets one setting by name, as a line of the config file does.
    pub fn set(&mut self, name: &str, value: impl AsRef<[u8]>) -> Result<(), SetError> {
        if let Some(setting) = Setting::find(name) {
            (setting.assign)(self, value.as_ref()).map_err(SetError::Refused)?;
            self.given.fields.insert(setting.field);
            if setting.field.starts_with("tls_") {
                self.given.tls_edit_count += 1;
                self.given.latest_tls_field = setting.field;
            }
        } else {
            let name = foreign::accept(name, value.as_ref())?;
            self.given.foreign.insert(name, value.as_ref().to_vec());
        }
        Ok(())
    }

    /// Whether [`Self::set`] knows this name.
    #[doc(hidden)]
    pub fn knows(name: &str) -> bool {
        Setting::find(name).is_some() || foreign::defaults().any(|(known, _)| known == name)
    }

    /// Whether a setting, named by its field, was given at all.
    pub(crate) fn is_given(&self, field: &str) -> bool {
        self.given.fields.contains(field)
    }

    /// How many times a `tls-*` setting was given, and the field of the latest.
    pub(crate) fn latest_tls_edit(&self) -> (u64, &'static str) {
        (self.given.tls_edit_count, self.given.latest_tls_field)
    }

    /// Describes every setting, for `--help`.
    pub fn help() -> String {
        let describe = |setting: &Setting| {
            format!(
                "  --{} (default \"{}\")\n        {}\n",
                setting.name(),
                setting.default,
                setting.help
            )
        };
        SETTINGS.iter().map(describe).collect()
    }

    /// Every name that CONFIG GET knows, with its value.
    pub(crate) fn values(&self) -> impl Iterator<Item = (String, Vec<u8>)> {
        let own = SETTINGS
            .iter()
            .flat_map(|setting| setting.names().map(|name| (name, (setting.show)(self))));
        own.chain(foreign::defaults().map(|(name, default)| {
            (
                name.to_owned(),
                self.given.foreign.get(name).cloned().unwrap_or_else(|| default.into()),
            )
        }))
    }

    /// The names of the given settings that have no effect here.
    pub(crate) fn ignored_settings(&self) -> impl Iterator<Item = &'static str> {
        self.given.foreign.keys().copied()
    }
}
