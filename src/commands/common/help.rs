//! The HELP subcommand of every container, written from the rows of its siblings.

use crate::commands::prelude::*;

/// The row of `parent|help`.
pub const fn row(name: &'static str, since: &'static str) -> Command {
    Command::new(name, 2, help).flags(&[Loading, Stale]).about(
        since,
        "O(1)",
        "Lists the subcommands.",
    )
}

pub fn help(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let parent = ctx.engine.commands.by_full_name(args.request()[0]).ok_or(Error::SYNTAX)?;
    let subcommands: Vec<_> = ctx.engine.commands.subcommands(parent.command).collect();
    let usages =
        subcommands.iter().map(|row| (&row.name[parent.name.len() + 1..], row.syntax, row.summary));
    write(reply, parent.name, usages);
    Ok(())
}

/// Takes each subcommand's name, syntax and summary.
pub fn write<'a>(
    reply: &mut Reply,
    parent: &str,
    subcommands: impl ExactSizeIterator<Item = (&'a str, &'a str, &'a str)>,
) {
    reply.array(1 + 2 * subcommands.len());
    reply.status(format!(
        "{} <subcommand> [<arg> [value] [opt] ...]. Subcommands are:",
        parent.to_uppercase()
    ));
    for (name, syntax, summary) in subcommands {
        reply.status(format!("{} {}", name.to_uppercase(), without_types(syntax)).trim_end());
        reply.status(format!("    {summary}"));
    }
}

/// A row's syntax as people write it.
pub fn without_types(syntax: &str) -> String {
    [":int", ":float", ":time", ":pattern", ":key"]
        .iter()
        .fold(syntax.into(), |text, suffix| text.replace(suffix, ""))
}

pub fn unknown_subcommand(args: &Args) -> Error {
    let [parent, child, ..] = args.request() else { return args.wrong_arity() };
    let lead = b"ERR unknown subcommand or wrong number of arguments for '";
    Error::joined(&[
        lead,
        &child[..child.len().min(128)],
        b"'. Try ",
        &parent.to_ascii_uppercase(),
        b" HELP.",
    ])
}
