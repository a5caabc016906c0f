//! CONFIG: reads and changes settings while the server runs.

use std::collections::BTreeMap;

use crate::{
    commands::{
        common::{
            help,
            rows::{FOR_OPERATORS, ON_ALL_NODES},
        },
        prelude::*,
    },
    config::{SetError, Setting, Trait},
    engine::Stats,
    text::Glob,
};

pub const FAMILY: Family = Family {
    group: "server",
    categories: &[],
    commands: &[
        Command::container("config").about(
            "2.0.0",
            "That of the subcommand",
            "Reads and changes settings.",
        ),
        Command::new("config|get", -3, get).flags(FOR_OPERATORS).syntax("parameter...").about(
            "2.0.0",
            "O(N) for N settings",
            "Shows the settings whose names match the patterns.",
        ),
        Command::new("config|set", -4, set)
            .flags(FOR_OPERATORS)
            .tips(ON_ALL_NODES)
            .syntax("<parameter value>...")
            .about(
                "2.0.0",
                "O(N) for N settings given",
                "Changes settings: all of them, or none if one is refused.",
            ),
        Command::new("config|resetstat", 2, resetstat)
            .flags(FOR_OPERATORS)
            .tips(ON_ALL_NODES)
            .about("2.0.0", "O(1)", "Sets the counters that INFO shows to zero."),
        Command::new("config|rewrite", 2, rewrite).flags(FOR_OPERATORS).tips(ON_ALL_NODES).about(
            "2.8.0",
            "O(N) for N settings",
            "Writes the running settings into the config file.",
        ),
        help::row("config|help", "5.0.0"),
    ],
};

fn get(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let values: BTreeMap<_, _> = ctx.config().values().collect();
    let mut found = BTreeMap::new();
    for pattern in args.rest() {
        let lower_case = pattern.to_ascii_lowercase();
        let glob = Glob::new(&lower_case);
        let is_hidden = |name| {
            Setting::find(name).is_some_and(|setting| setting.traits.contains(&Trait::Hidden))
        };
        let matching = values.iter().filter(|(name, _)| glob.matches(name.as_bytes()));
        for (name, value) in
            matching.filter(|(name, _)| glob.literal().is_some() || !is_hidden(name))
        {
            // A setting that is asked for by name comes back as it was spelled.
            found.entry(name).or_insert((
                if glob.literal().is_some() { pattern } else { name.as_bytes() },
                value,
            ));
        }
    }
    reply.map(found.len());
    for (name, value) in found.into_values() {
        reply.bulk(name);
        reply.bulk(value);
    }
    Ok(())
}

fn set(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let failure = |name: &str, cause: &str| {
        Error::from(format!(
            "ERR CONFIG SET failed (possibly related to argument '{name}') - {cause}"
        ))
    };
    let (mut config, mut seen) = (ctx.config().clone(), Vec::new());
    for [name, value] in args.pairs().map_err(|_| Error::SYNTAX)? {
        let name = String::from_utf8_lossy(name);
        let traits = Setting::find(&name).map_or(&[][..], |setting| setting.traits);
        if traits.contains(&Trait::Protected)
            && !ctx.caller().peer.is_among(config.enable_protected_configs)
        {
            return Err(failure(&name, "can't set protected config"));
        }
        if traits.contains(&Trait::Fixed) {
            return Err(failure(&name, "can't set immutable config"));
        }
        if seen.contains(&name.to_lowercase()) {
            return Err(failure(&name, "duplicate parameter"));
        }
        seen.push(name.to_lowercase());
        config.set(&name, value).map_err(|error| match error {
            SetError::Unknown => {
                format!("ERR Unknown option or number of arguments for CONFIG SET - '{name}'")
                    .into()
            }
            SetError::Refused(cause) => failure(&name.to_lowercase(), &cause),
        })?;
    }
    ctx.host
        .reconfigure(&mut config)
        .map_err(|(name, cause)| failure(&name.replace('_', "-"), &cause))?;
    ctx.engine.config = config;
    ctx.engine.apply_config();
    reply.ok();
    Ok(())
}

fn rewrite(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    let path =
        ctx.config().file().ok_or(Error::new("ERR The server is running without a config file"))?;
    ctx.config()
        .rewrite(path, vec![("user", ctx.engine.user_directives())])
        .map_err(|error| format!("ERR Rewriting config file: {error}"))?;
    reply.ok();
    Ok(())
}

fn resetstat(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    ctx.engine.stats = Stats::new(ctx.engine.commands.len());
    ctx.engine.keyspace.state.counters = Default::default();
    reply.ok();
    Ok(())
}
