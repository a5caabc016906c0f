//! One set of permissions: commands, keys and channels. A request must pass all three.

use super::{
    command_rules::CommandRules,
    rule_error::Flaw,
    user::{RuleContext, is_one_word},
};
use crate::{
    engine::{
        CommandTable, Listed,
        command::{Flag, KeyFlag, KeyUse},
    },
    text::Glob,
};

const READ: u8 = 1;
const WRITE: u8 = 2;

/// Why a request is refused, with the position of the word at fault. Later ones came closer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Denial {
    Command,
    Key(usize),
    Channel(usize),
}

#[derive(Clone, Default)]
pub struct Selector {
    commands: CommandRules,
    has_all_keys: bool,
    /// Each with its `READ` and `WRITE` bits.
    key_patterns: Vec<(Box<[u8]>, u8)>,
    has_all_channels: bool,
    channel_patterns: Vec<Box<[u8]>>,
}

impl Selector {
    pub(super) fn new(context: RuleContext) -> Self {
        Self { has_all_channels: context.grants_channels, ..Self::default() }
    }

    pub(super) fn allowing_everything() -> Self {
        let commands = CommandRules::starting_from(true);
        Self { commands, has_all_keys: true, has_all_channels: true, ..Self::default() }
    }

    pub(super) fn allows_everything(&self) -> bool {
        self.commands.allows_all() && self.has_all_keys && self.has_all_channels
    }

    pub(super) fn check(&self, command: Listed, words: &[&[u8]]) -> Result<(), Denial> {
        if !self.commands.allow(command, words) {
            return Err(Denial::Command);
        }
        if !self.has_all_keys && !command.keys.is_empty() {
            // A request whose keys cannot be told is refused by its handler.
            let keys = command.find_keys(words).unwrap_or_default();
            if let Some(key) = keys.iter().find(|key| !self.allows_key(key, words)) {
                return Err(Denial::Key(key.position));
            }
        }
        if !self.has_all_channels && command.has(Flag::PubSub) {
            let (mut positions, is_pattern) = match command.name {
                "publish" | "spublish" => (1..2, false),
                "subscribe" | "ssubscribe" => (1..words.len(), false),
                "psubscribe" => (1..words.len(), true),
                _ => return Ok(()),
            };
            if let Some(position) =
                positions.find(|at| !self.allows_channel(words[*at], is_pattern))
            {
                return Err(Denial::Channel(position));
            }
        }
        Ok(())
    }

    fn allows_key(&self, key: &KeyUse, words: &[&[u8]]) -> bool {
        use KeyFlag::*;
        let has_any = |flags: &[KeyFlag]| key.flags & KeyFlag::bits(flags) != 0;
        let needed = (READ * u8::from(has_any(&[Access])))
            | (WRITE * u8::from(has_any(&[Insert, Update, Delete])));
        has_any(&[NotKey])
            || self.key_patterns.iter().any(|(pattern, granted)| {
                granted & needed == needed && Glob::new(pattern).matches(words[key.position])
            })
    }

    pub(super) fn may_read_every_key(&self) -> bool {
        let reads_all =
            |(pattern, granted): &(Box<[u8]>, u8)| **pattern == *b"*" && granted & READ != 0;
        self.has_all_keys || self.key_patterns.iter().any(reads_all)
    }

    /// A pattern may be subscribed to only if it is granted letter for letter.
    pub(super) fn allows_channel(&self, channel: &[u8], is_pattern: bool) -> bool {
        self.has_all_channels
            || self.channel_patterns.iter().any(|granted| match is_pattern {
                true => **granted == *channel,
                false => Glob::new(granted).matches(channel),
            })
    }

    pub(super) fn apply(&mut self, rule: &[u8], table: &CommandTable) -> Result<(), Flaw> {
        match &rule.to_ascii_lowercase()[..] {
            b"allkeys" | b"~*" => self.reset_keys(true),
            b"resetkeys" => self.reset_keys(false),
            b"allchannels" | b"&*" => self.reset_channels(true),
            b"resetchannels" => self.reset_channels(false),
            b"allcommands" | b"+@all" => self.commands = CommandRules::starting_from(true),
            b"nocommands" | b"-@all" => self.commands = CommandRules::starting_from(false),
            [sign @ (b'+' | b'-'), name @ ..] => self.commands.apply(*sign == b'+', name, table)?,
            [b'~' | b'%', ..] if self.has_all_keys => return Err(Flaw::AfterAllKeys),
            [b'&', ..] if self.has_all_channels => return Err(Flaw::AfterAllChannels),
            _ if !is_one_word(rule) => return Err(Flaw::Syntax),
            [b'~', ..] => self.add_key_pattern(&rule[1..], READ | WRITE),
            [b'%', rest @ ..] => {
                let letters = rest.split(|byte| *byte == b'~').next().unwrap_or_default();
                let granted = match letters {
                    b"r" => READ,
                    b"w" => WRITE,
                    b"rw" | b"wr" => READ | WRITE,
                    _ => return Err(Flaw::Syntax),
                };
                self.add_key_pattern(rule.get(letters.len() + 2..).unwrap_or_default(), granted);
            }
            [b'&', ..] if self.channel_patterns.iter().any(|known| **known == rule[1..]) => {}
            [b'&', ..] => self.channel_patterns.push(rule[1..].into()),
            _ => return Err(Flaw::Syntax),
        }
        Ok(())
    }

    fn reset_keys(&mut self, has_all: bool) {
        self.has_all_keys = has_all;
        self.key_patterns.clear();
    }

    fn reset_channels(&mut self, has_all: bool) {
        self.has_all_channels = has_all;
        self.channel_patterns.clear();
    }

    fn add_key_pattern(&mut self, pattern: &[u8], granted: u8) {
        match self.key_patterns.iter_mut().find(|(known, _)| **known == *pattern) {
            Some((_, known)) => *known |= granted,
            None => self.key_patterns.push((pattern.into(), granted)),
        }
    }

    pub fn describe_commands(&self) -> Vec<u8> {
        self.commands.describe()
    }

    pub fn describe_keys(&self) -> Vec<u8> {
        let prefix = |granted| match granted {
            READ => "%R~",
            WRITE => "%W~",
            _ => "~",
        };
        let patterns = self.key_patterns.iter().map(|(it, granted)| (prefix(*granted), &**it));
        join_patterns(patterns.chain(self.has_all_keys.then_some(("~", &b"*"[..]))))
    }

    pub fn describe_channels(&self) -> Vec<u8> {
        let all = self.has_all_channels.then_some(&b"*"[..]);
        join_patterns(self.channel_patterns.iter().map(|it| &**it).chain(all).map(|it| ("&", it)))
    }

    /// The rules that rebuild it, whatever `acl-pubsub-default` is.
    pub(super) fn describe(&self) -> Vec<u8> {
        let reset = if self.has_all_channels { "" } else { "resetchannels" };
        let mut parts = vec![
            self.describe_keys(),
            reset.into(),
            self.describe_channels(),
            self.describe_commands(),
        ];
        parts.retain(|part| !part.is_empty());
        parts.join(&b' ')
    }
}

fn join_patterns<'a>(patterns: impl Iterator<Item = (&'a str, &'a [u8])>) -> Vec<u8> {
    let rules = patterns.map(|(prefix, pattern)| [prefix.as_bytes(), pattern].concat());
    rules.collect::<Vec<_>>().join(&b' ')
}
