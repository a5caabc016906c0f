//! All commands, found by name in any letter case.

use std::{
    cell::Cell,
    ops::{Deref, Index},
};

use hashbrown::HashTable;

use super::{
    absent::is_absent,
    command::{Category, Command, Family, Flag},
};
use crate::resp::{Error, Result};

/// A command's number in its table, for statistics and permissions.
#[derive(Clone, Copy, PartialEq)]
pub struct CommandId(pub u16);

/// A row of the table: small enough to pass around, and free of any borrow.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Listed {
    pub command: &'static Command,
    pub id: CommandId,
    /// Where the first key is, or zero.
    pub(super) key_position: u8,
    pub(super) has_subcommands: bool,
    pub(super) reads_no_collection: bool,
    /// It reads or writes keys, and changes nothing about its client or the server.
    pub(super) is_data_command: bool,
    pub is_subcommand: bool,
    /// Clients know it, or its parent, by a name from `rename-command`.
    pub(super) is_renamed: bool,
}

impl Deref for Listed {
    type Target = Command;

    #[inline]
    fn deref(&self) -> &Command {
        self.command
    }
}

/// A name as a client spelled it, and its command.
type Spelling = Cell<(Digest, Option<Listed>)>;

const RECENT_COUNT: usize = 128;
/// A [`Digest`] is the whole of a name up to this length.
const DIGESTED_LEN_MAX: usize = 16;

#[derive(Clone)]
pub struct CommandTable {
    rows: Vec<(Listed, &'static Family)>,
    /// The names that clients use.
    names: Names,
    /// The names that the rows give, which ACL rules and the log use.
    original_names: Names,
    /// Clients use few commands and spell each one way, so most lookups end here.
    recent: Box<[Spelling; RECENT_COUNT]>,
}

/// Keyed by the parent, if any, and the last part of the name.
#[derive(Clone)]
struct Names(HashTable<(Option<CommandId>, Name, Listed)>);

impl CommandTable {
    pub fn new(families: &[&'static Family]) -> Self {
        let commands = || {
            families
                .iter()
                .flat_map(|family| family.commands.iter().map(move |command| (command, *family)))
        };
        let parents: Vec<_> =
            commands().filter_map(|(command, _)| Some(command.name.split_once('|')?.0)).collect();
        let list = |(id, (command, family)): (u16, (&'static Command, &'static Family))| {
            let key_position =
                command.keys.first().and_then(|keys| keys.first_position()).unwrap_or(0) as u8;
            (
                Listed {
                    command,
                    id: CommandId(id),
                    key_position,
                    has_subcommands: parents.contains(&command.name),
                    is_subcommand: command.name.contains('|'),
                    reads_no_collection: ["string", "generic"].contains(&family.group),
                    is_data_command: (command.has(Flag::ReadOnly) || command.has(Flag::Write))
                        && !command.keys.is_empty()
                        && !command.runs_script(),
                    is_renamed: false,
                },
                family,
            )
        };
        let rows: Vec<_> = (0..).zip(commands()).map(list).collect();
        let mut by_name = Names(HashTable::with_capacity(2 * rows.len()));
        for (listed, _) in &rows {
            let (parent, name) = match listed.command.name.split_once('|') {
                Some((parent, name)) => {
                    (rows.iter().find(|(row, _)| row.name == parent).map(|(row, _)| row.id), name)
                }
                None => (None, listed.command.name),
            };
            by_name.add(parent, name.as_bytes(), *listed);
        }
        let recent = Box::new([const { Cell::new((Digest(0, 0, 0), None)) }; RECENT_COUNT]);
        Self { rows, names: by_name.clone(), original_names: by_name, recent }
    }

    /// Gives a command another name, or with the empty one takes it away from clients.
    pub fn rename(&mut self, old: &[u8], new: &[u8]) -> std::result::Result<(), &'static str> {
        let Some(command) = self.names.child(None, old).copied() else {
            let is_moot = is_absent(&old.to_ascii_lowercase());
            return is_moot.then_some(()).ok_or("No such command in rename-command");
        };
        self.recent.iter().for_each(|place| place.set((Digest(0, 0, 0), None)));
        self.names.0.retain(|(.., listed)| listed.id != command.id);
        if self.names.child(None, new).is_some() {
            return Err("Target command name already exists");
        }
        if !new.is_empty() {
            self.names.add(None, new, command);
        }
        for (parent, _, listed) in &mut self.names.0 {
            listed.is_renamed |= listed.id == command.id || *parent == Some(command.id);
            self.rows[usize::from(listed.id.0)].0 = *listed;
        }
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Subcommands included.
    pub fn iter(&self) -> impl Iterator<Item = Listed> {
        self.rows.iter().map(|(listed, _)| *listed)
    }

    pub fn get(&self, id: CommandId) -> Listed {
        self.rows[usize::from(id.0)].0
    }

    pub fn subcommands(&self, parent: &'static Command) -> impl Iterator<Item = Listed> {
        self.iter().filter(|listed| {
            listed.name.split_once('|').is_some_and(|(name, _)| name == parent.name)
        })
    }

    pub fn group(&self, id: CommandId) -> &'static str {
        self.rows[usize::from(id.0)].1.group
    }

    /// The bits of all the command's ACL categories.
    pub fn categories(&self, id: CommandId) -> u32 {
        let (command, family) = self.rows[usize::from(id.0)];
        // A container has no flags and belongs to no category but `slow`.
        let stated = if command.handler.is_some() {
            command.categories | Category::bits(family.categories)
        } else {
            0
        };
        let implied: [(bool, &[Category]); 7] = [
            (command.has(Flag::Write), &[Category::Write]),
            (
                command.has(Flag::ReadOnly) && stated & Category::bits(&[Category::Scripting]) == 0,
                &[Category::Read],
            ),
            (command.has(Flag::Admin), &[Category::Admin, Category::Dangerous]),
            (command.has(Flag::PubSub), &[Category::PubSub]),
            (command.has(Flag::Blocking), &[Category::Blocking]),
            (command.has(Flag::Fast), &[Category::Fast]),
            (!command.has(Flag::Fast), &[Category::Slow]),
        ];
        implied
            .iter()
            .filter(|(holds, _)| *holds)
            .fold(stated, |bits, (_, categories)| bits | Category::bits(categories))
    }

    /// Finds `name` or `parent|child`, whatever `rename-command` says.
    pub fn by_full_name(&self, name: &[u8]) -> Option<Listed> {
        let mut parts = name.splitn(2, |byte| *byte == b'|');
        let top = self.original_names.child(None, parts.next()?)?;
        parts
            .next()
            .map_or(Some(top), |child| self.original_names.child(Some(top.id), child))
            .copied()
    }

    /// Finds the command or subcommand that a request starts with.
    #[inline(always)]
    pub fn find<'a>(
        &self,
        name: &[u8],
        second_word: impl FnOnce() -> Option<&'a [u8]>,
    ) -> Option<Listed> {
        let spelling = Digest::of(name);
        let place = &self.recent[spelling.hash() as usize % RECENT_COUNT];
        match place.get() {
            (known, command) if known == spelling => command,
            _ => self.find_and_remember(name, second_word(), place),
        }
    }

    #[inline(never)]
    fn find_and_remember(
        &self,
        name: &[u8],
        second_word: Option<&[u8]>,
        place: &Spelling,
    ) -> Option<Listed> {
        let command = self.names.find(name, second_word)?;
        if !command.has_subcommands && !command.is_subcommand && name.len() <= DIGESTED_LEN_MAX {
            place.set((Digest::of(name), Some(command)));
        }
        Some(command)
    }

    /// Finds the command of a request from the server itself or from a log, and checks its arity.
    /// Redis logs a renamed command under its new name, so that is tried next.
    pub fn resolve_original(&self, words: &[&[u8]]) -> Result<Listed> {
        let find = |names: &Names| names.find(words[0], words.get(1).copied());
        self.checked(find(&self.original_names).or_else(|| find(&self.names)), words)
    }

    #[inline]
    fn checked(&self, command: Option<Listed>, words: &[&[u8]]) -> Result<Listed> {
        let command = command.ok_or_else(|| self.unknown(words))?;
        if command.accepts_word_count(words.len()) {
            Ok(command)
        } else {
            Err(Error::wrong_arity(command.name))
        }
    }

    #[cold]
    pub(super) fn unknown(&self, words: &[&[u8]]) -> Error {
        const QUOTED_LEN_MAX: usize = 128;
        let clip = |word: &[u8], len_max| {
            word.iter().copied().take_while(|byte| *byte != 0).take(len_max).collect::<Vec<_>>()
        };
        if self.names.child(None, words[0]).is_some() {
            let (child, parent) = (clip(words[1], QUOTED_LEN_MAX), words[0].to_ascii_uppercase());
            return Error::joined(&[
                b"ERR unknown subcommand '",
                &child,
                b"'. Try ",
                &parent,
                b" HELP.",
            ]);
        }
        let mut args = Vec::new();
        for word in &words[1..] {
            let Some(room @ 1..) = QUOTED_LEN_MAX.checked_sub(args.len()) else { break };
            args.extend([b"'", &clip(word, room)[..], b"' "].concat());
        }
        let lead: &[u8] = if args.is_empty() { b"" } else { b", with args beginning with: " };
        Error::joined(&[
            b"ERR unknown command '",
            &clip(words[0], QUOTED_LEN_MAX),
            b"'",
            lead,
            &args,
        ])
    }
}

impl Names {
    fn find(&self, name: &[u8], second_word: Option<&[u8]>) -> Option<Listed> {
        let top = self.child(None, name)?;
        match second_word.filter(|_| top.has_subcommands) {
            Some(child) => self.child(Some(top.id), child).copied(),
            None => Some(*top),
        }
    }

    fn child(&self, parent: Option<CommandId>, name: &[u8]) -> Option<&Listed> {
        let digest = Digest::of(name).in_lower_case();
        let is_named = |known: &Name| {
            known.digest == digest
                && (name.len() <= DIGESTED_LEN_MAX || known.text.eq_ignore_ascii_case(name))
        };
        self.0
            .find(digest.hash(), |(of, known, _)| *of == parent && is_named(known))
            .map(|(.., listed)| listed)
    }

    fn add(&mut self, parent: Option<CommandId>, name: &[u8], listed: Listed) {
        let name = Name { digest: Digest::of(name).in_lower_case(), text: name.into() };
        self.0.insert_unique(name.digest.hash(), (parent, name, listed), |(_, name, _)| {
            name.digest.hash()
        });
    }
}

impl Index<CommandId> for CommandTable {
    type Output = Listed;

    fn index(&self, id: CommandId) -> &Listed {
        &self.rows[usize::from(id.0)].0
    }
}

#[derive(Clone)]
struct Name {
    digest: Digest,
    text: Box<[u8]>,
}

/// A name's length, and its first and last bytes.
#[derive(Clone, Copy, PartialEq)]
struct Digest(usize, u64, u64);

impl Digest {
    #[inline(always)]
    fn of(name: &[u8]) -> Self {
        let (head, tail) = match *name {
            [a, b, c] => (u32::from_le_bytes([a, b, c, 0]).into(), 0),
            _ if let (Some(head), Some(tail)) = (name.first_chunk(), name.last_chunk()) => {
                (u64::from_le_bytes(*head), u64::from_le_bytes(*tail))
            }
            _ if let (Some(head), Some(tail)) = (name.first_chunk(), name.last_chunk()) => {
                (u32::from_le_bytes(*head).into(), u32::from_le_bytes(*tail).into())
            }
            [a, b] => (u16::from_le_bytes([a, b]).into(), 0),
            _ => (name.first().map_or(0, |byte| (*byte).into()), 0),
        };
        Self(name.len(), head, tail)
    }

    fn in_lower_case(self) -> Self {
        let lower = |bytes: u64| {
            u64::from_le_bytes(bytes.to_le_bytes().map(|byte| byte.to_ascii_lowercase()))
        };
        Self(self.0, lower(self.1), lower(self.2))
    }

    #[inline(always)]
    fn hash(self) -> u64 {
        let mixed =
            (self.1 ^ self.2.rotate_left(29) ^ self.0 as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        mixed ^ mixed >> 40
    }
}
