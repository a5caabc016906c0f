//! Looking inside HyperLogLogs.

use super::checked;
use crate::{
    commands::prelude::*,
    types::{
        Text,
        hyperloglog::{self, Registers, Run},
    },
};

pub const FAMILY: Family = Family {
    group: "hyperloglog",
    categories: &[Category::HyperLogLog],
    commands: &[
        Command::new("pfdebug", 3, pfdebug)
            .flags(&[Write, DenyOom, Admin])
            .keys(&[Keys::at(2, &[Rw, Access])])
            .syntax("subcommand key")
            .about("2.8.9", "O(1)", "Shows a HyperLogLog's insides: GETREG, DECODE, ENCODING, TODENSE; or sets SIMD ON or OFF."),
        Command::new("pfselftest", 1, pfselftest)
            .flags(&[Admin])
            .about("2.8.9", "O(1)", "Checks that HyperLogLogs work on this machine."),
    ],
};

fn pfdebug(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [subcommand, key] = args.words()?;
    if subcommand.is("SIMD") {
        let is_on = key
            .choice(&[("ON", true), ("OFF", false)])
            .ok_or(Error::new("ERR Argument must be ON or OFF"))?;
        ctx.engine.hyperloglog_uses_simd = is_on;
        reply.status(if is_on { "enabled" } else { "disabled" });
        return Ok(());
    }
    let key = ctx.open(key);
    let counter =
        checked(key.string()?.ok_or(Error::new("ERR The specified key does not exist"))?.bytes)?;
    let was_dense = counter.is_dense();
    if subcommand.is("ENCODING") {
        reply.status(if was_dense { "dense" } else { "sparse" });
    } else if subcommand.is("DECODE") {
        if was_dense {
            return Err(Error::new("ERR HLL encoding is not sparse"));
        }
        reply.bulk(counter.runs().map(describe).collect::<Vec<_>>().join(" "));
    } else if subcommand.is("TODENSE") || subcommand.is("GETREG") {
        let mut registers = Registers::new(true);
        registers.merge(&counter)?;
        if !was_dense && let Some(mut text) = key.edit::<Text>(Event::UNANNOUNCED)? {
            checked(text.to_mut())?.make_dense()?;
        }
        if subcommand.is("TODENSE") {
            reply.integer(!was_dense);
        } else {
            reply.array(registers.values().len());
            registers.values().for_each(|value| reply.integer(value));
        }
    } else {
        return Err(Error::joined(&[b"ERR Unknown PFDEBUG subcommand '", subcommand, b"'"]));
    }
    Ok(())
}

fn describe((Run { value, len }, size): (Run, usize)) -> String {
    match (value, size) {
        (0, 1) => format!("z:{len}"),
        (0, _) => format!("Z:{len}"),
        _ => format!("v:{value},{len}"),
    }
}

fn pfselftest(_: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    hyperloglog::self_test().map_err(|failure| format!("TESTFAILED {failure}"))?;
    reply.ok();
    Ok(())
}
