//! A row as COMMAND DOCS shows it. redis-cli builds its hints from this.

use super::info::write_names;
use crate::{
    commands::prelude::*,
    engine::{CommandTable, Listed},
};

pub fn write_all(table: &CommandTable, commands: &[Listed], reply: &mut Reply) {
    reply.map(commands.len());
    for command in commands {
        let (arguments, subcommands) = (
            parse_sequence(&mut { command.syntax }),
            table.subcommands(command.command).collect::<Vec<_>>(),
        );
        reply
            .field(command.name)
            .map(4 + usize::from(!arguments.is_empty()) + usize::from(!subcommands.is_empty()));
        reply.field("summary").bulk(command.summary);
        reply.field("since").bulk(command.since);
        reply.field("group").bulk(table.group(command.id));
        reply.field("complexity").bulk(command.complexity);
        write_arguments(&arguments, reply);
        if !subcommands.is_empty() {
            write_all(table, &subcommands, reply.field("subcommands"));
        }
    }
}

#[derive(Default)]
struct Parameter {
    name: &'static str,
    kind: &'static str,
    token: Option<&'static str>,
    is_optional: bool,
    repeats: bool,
    repeats_token: bool,
    parts: Vec<Parameter>,
}

impl Parameter {
    /// A group of one is that one.
    fn group(kind: &'static str, mut parts: Vec<Self>) -> Self {
        match parts.len() {
            1 => parts.remove(0),
            _ => Self {
                name: parts.first().map_or("", |first| first.name),
                kind,
                parts,
                ..Self::default()
            },
        }
    }

    fn word(word: &'static str) -> Self {
        let (name, kind) = match word.split_once(':') {
            Some((name, "int")) => (name, "integer"),
            Some((name, "float")) => (name, "double"),
            Some((name, "time")) => (name, "unix-time"),
            Some((name, kind)) => (name, kind),
            None if word == "key" => (word, word),
            None if word.contains(char::is_lowercase) => (word, "string"),
            None => {
                return Self {
                    name: word,
                    kind: "pure-token",
                    token: Some(word),
                    ..Self::default()
                };
            }
        };
        Self { name, kind, ..Self::default() }
    }
}

/// Reads the notation of [`Command::syntax`], up to a `|` or a closing bracket.
fn parse_sequence(syntax: &mut &'static str) -> Vec<Parameter> {
    let mut sequence = Vec::<Parameter>::new();
    while let Some(mut parameter) = parse_item(syntax) {
        // A keyword in front of a value becomes that value's token.
        let takes_token = parameter.token.is_none() && !parameter.is_optional;
        let is_keyword =
            |last: &mut Parameter| last.kind == "pure-token" && !last.is_optional && !last.repeats;
        if let Some(keyword) = sequence.pop_if(|last| takes_token && is_keyword(last)) {
            parameter.token = keyword.token;
        }
        sequence.push(parameter);
    }
    sequence
}

fn parse_item(syntax: &mut &'static str) -> Option<Parameter> {
    *syntax = syntax.trim_start();
    let mut parameter = if let Some(bracket @ ('[' | '<')) = syntax.chars().next() {
        let mut choices = Vec::new();
        while choices.is_empty() || syntax.starts_with('|') {
            *syntax = &syntax[1..];
            choices.push(Parameter::group("block", parse_sequence(syntax)));
        }
        *syntax = syntax.get(1..)?;
        let group = Parameter::group("oneof", choices);
        Parameter { is_optional: group.is_optional || bracket == '[', ..group }
    } else {
        let len = syntax.find([' ', '|', ']', '>']).unwrap_or(syntax.len());
        let word = Some(syntax[..len].trim_end_matches("...")).filter(|word| !word.is_empty())?;
        *syntax = &syntax[word.len()..];
        Parameter::word(word)
    };
    if let Some(rest) = syntax.strip_prefix("...") {
        *syntax = rest;
        parameter.repeats = true;
        parameter.repeats_token = parameter.token.is_some();
    }
    Some(parameter)
}

fn write_arguments(parameters: &[Parameter], reply: &mut Reply) {
    if parameters.is_empty() {
        return;
    }
    reply.field("arguments").array(parameters.len());
    for Parameter { name, kind, token, is_optional, repeats, repeats_token, parts } in parameters {
        let flags =
            [(is_optional, "optional"), (repeats, "multiple"), (repeats_token, "multiple_token")];
        let flags = flags.iter().filter(|(is_set, _)| **is_set).map(|(_, flag)| flag);
        let has_flags = *is_optional || *repeats;
        reply.map(3 + usize::from(token.is_some()) + usize::from(has_flags));
        reply.field("name").bulk(name.to_lowercase());
        reply.field("type").bulk(kind);
        if parts.is_empty() {
            reply.field("display_text").bulk(name.to_lowercase());
        }
        if let Some(token) = token {
            reply.field("token").bulk(token);
        }
        if has_flags {
            write_names(flags, reply.field("flags"));
        }
        write_arguments(parts, reply);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_has_a_syntax_that_reads_to_its_end_and_a_summary() {
        for command in crate::commands::table().iter() {
            let mut syntax = command.command.syntax;
            parse_sequence(&mut syntax);
            let count = |brackets: [char; 2]| command.syntax.matches(brackets).count();
            assert!(
                syntax.is_empty() && count(['[', '<']) == count([']', '>']),
                "{}: {syntax}",
                command.name
            );
            assert!(
                command.summary.ends_with('.') && !command.since.is_empty(),
                "{}",
                command.name
            );
        }
    }
}
