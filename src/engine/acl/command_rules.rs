//! Which commands a selector allows: a flag for each, and the rules that led there.

use super::{rule_error::Flaw, user::is_one_word};
use crate::engine::{
    CommandId, CommandTable, Listed,
    absent::is_absent,
    command::{Category, Flag},
};

/// Those of the modules that come with Redis 8. A rule on one is kept, and has no effect.
const ABSENT_CATEGORIES: &[&str] =
    &["cms", "cuckoo", "json", "search", "tdigest", "timeseries", "topk"];

#[derive(Clone, Default)]
pub struct CommandRules {
    /// Whether the rules start from `+@all`.
    starts_from_all: bool,
    /// Each a sign and a name in lower case, but for those that later ones have overruled.
    rules: Vec<(bool, Box<[u8]>)>,
    /// By command; empty until a rule departs from the start.
    is_allowed: Vec<bool>,
    /// The first arguments with which a command is allowed all the same.
    exceptions: Vec<(CommandId, Box<[u8]>)>,
}

impl CommandRules {
    pub fn starting_from(all: bool) -> Self {
        Self { starts_from_all: all, ..Self::default() }
    }

    pub fn allows_all(&self) -> bool {
        self.starts_from_all && !self.is_allowed.contains(&false)
    }

    #[inline]
    pub fn allow(&self, command: Listed, words: &[&[u8]]) -> bool {
        let is_excepted = |(id, first): &(CommandId, Box<[u8]>)| {
            *id == command.id && words.get(1).is_some_and(|word| word.eq_ignore_ascii_case(first))
        };
        *self.is_allowed.get(usize::from(command.id.0)).unwrap_or(&self.starts_from_all)
            || command.has(Flag::NoAuth)
            || self.exceptions.iter().any(is_excepted)
    }

    /// `name` is `@category`, `command`, `command|subcommand` or `command|argument`, in lower case.
    pub fn apply(&mut self, allows: bool, name: &[u8], table: &CommandTable) -> Result<(), Flaw> {
        if let Some(category) = name.strip_prefix(b"@") {
            self.set_category(allows, category, table)?;
        } else if let Some(command) = table.by_full_name(name) {
            self.set(allows, command, table);
        } else if !(is_absent(name) && is_one_word(name)) {
            let bar = name.iter().rposition(|byte| *byte == b'|').filter(|_| allows);
            let bar = bar.ok_or(Flaw::UnknownName)?;
            self.add_exception(&name[..bar], &name[bar + 1..], table)?;
        }
        let is_overruled = |known: &[u8]| {
            known.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest[0] == b'|')
        };
        self.rules.retain(|(_, known)| !is_overruled(known));
        self.rules.push((allows, name.into()));
        Ok(())
    }

    fn set_category(
        &mut self,
        allows: bool,
        name: &[u8],
        table: &CommandTable,
    ) -> Result<(), Flaw> {
        match table.in_category(name) {
            Some(commands) => commands.for_each(|command| self.set(allows, command, table)),
            None if ABSENT_CATEGORIES.iter().any(|absent| absent.as_bytes() == name) => {}
            None => return Err(Flaw::UnknownName),
        }
        Ok(())
    }

    /// What is said of a container holds for its subcommands.
    fn set(&mut self, allows: bool, command: Listed, table: &CommandTable) {
        self.is_allowed.resize(table.len(), self.starts_from_all);
        self.is_allowed[usize::from(command.id.0)] = allows;
        if command.has_subcommands {
            let subcommands = table.subcommands(command.command);
            subcommands.for_each(|child| self.is_allowed[usize::from(child.id.0)] = allows);
        }
        self.exceptions.retain(|(id, _)| *id != command.id);
    }

    fn add_exception(
        &mut self,
        name: &[u8],
        first: &[u8],
        table: &CommandTable,
    ) -> Result<(), Flaw> {
        let command = table.by_full_name(name).ok_or(Flaw::UnknownName)?;
        if command.is_subcommand {
            return Err(Flaw::ArgumentOfSubcommand);
        } else if first.is_empty() || !is_one_word(first) {
            return Err(Flaw::Syntax);
        } else if command.has_subcommands {
            return Err(Flaw::UnknownName);
        }
        let exception = (command.id, first.into());
        if !self.exceptions.contains(&exception) {
            self.exceptions.push(exception);
        }
        Ok(())
    }

    pub fn describe(&self) -> Vec<u8> {
        let sign = |allows| if allows { b"+" } else { b"-" };
        let rules = self.rules.iter().map(|(allows, name)| (*allows, &**name));
        let rules = [(self.starts_from_all, &b"@all"[..])].into_iter().chain(rules);
        rules.map(|(allows, name)| [sign(allows), name].concat()).collect::<Vec<_>>().join(&b' ')
    }
}

impl CommandTable {
    /// `None` if there is no such category.
    pub fn in_category(&self, name: &[u8]) -> Option<impl Iterator<Item = Listed>> {
        let (category, _) =
            Category::ALL.iter().find(|(_, known)| known.as_bytes().eq_ignore_ascii_case(name))?;
        let bit = Category::bits(&[*category]);
        Some(self.iter().filter(move |command| self.categories(command.id) & bit != 0))
    }
}
