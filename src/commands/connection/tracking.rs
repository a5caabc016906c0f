//! CLIENT TRACKING and its companions, with which a client keeps a cache of its own.

use std::{collections::BTreeSet, ops::Bound};

use super::client::on_or_off;
use crate::{
    commands::{common::rows::FOR_ANYONE, prelude::*},
    engine::{Tracker, TrackingMode},
};

pub const FAMILY: Family = Family {
    group: "connection",
    categories: &[Category::Connection],
    commands: &[
        Command::new("client|tracking", -3, tracking)
            .flags(FOR_ANYONE)
            .syntax("<ON|OFF> [REDIRECT client-id:int] [<PREFIX prefix>...] [BCAST] [OPTIN] [OPTOUT] [NOLOOP]")
            .about("6.0.0", "O(N log N) for N prefixes", "Asks to be told when keys that the connection may have cached change."),
        Command::new("client|caching", 3, caching).flags(FOR_ANYONE).syntax("<YES|NO>")
            .about("6.0.0", "O(1)", "Says whether the keys of the next command will be cached."),
        Command::new("client|getredir", 2, getredir).flags(FOR_ANYONE)
            .about("6.0.0", "O(1)", "Returns the connection that is told of changes in this one's place."),
        Command::new("client|trackinginfo", 2, trackinginfo).flags(FOR_ANYONE)
            .about("6.2.0", "O(N) for N prefixes", "Describes the connection's tracking."),
    ],
};

#[derive(Default)]
struct Options<'a> {
    redirect_id: Option<u64>,
    prefixes: Vec<&'a [u8]>,
    broadcast: bool,
    opt_in: bool,
    opt_out: bool,
    no_loop: bool,
}

impl<'a> Options<'a> {
    fn parse(ctx: &Context, args: &mut Args<'a>) -> Result<Self> {
        let mut options = Self::default();
        while let Some(option) = args.optional() {
            match &option.to_ascii_uppercase()[..] {
                b"BCAST" => options.broadcast = true,
                b"OPTIN" => options.opt_in = true,
                b"OPTOUT" => options.opt_out = true,
                b"NOLOOP" => options.no_loop = true,
                b"PREFIX" => options.prefixes.push(args.word()?),
                b"REDIRECT" if options.redirect_id.is_some() && !args.is_empty() => {
                    return Err(Error::new(
                        "ERR A client can only redirect to a single other client",
                    ));
                }
                b"REDIRECT" => {
                    let id = args.integer()? as u64;
                    let missing =
                        Error::new("ERR The client ID you want redirect to does not exist");
                    options.redirect_id =
                        Some(ctx.engine.clients.key_of(id).and(Some(id)).ok_or(missing)?);
                }
                _ => return Err(Error::SYNTAX),
            }
        }
        Ok(options)
    }

    fn mode(&self, old: Option<TrackingMode>) -> Result<TrackingMode> {
        use TrackingMode::*;
        let cannot_switch = |what| {
            Err(format!(
                "ERR You can't switch {what} before disabling tracking for this client, and then re-enabling it with a different mode."
            )
            .into())
        };
        if !self.broadcast && !self.prefixes.is_empty() {
            return Err(Error::new("ERR PREFIX option requires BCAST mode to be enabled"));
        }
        if old.is_some_and(|old| (old == Broadcast) != self.broadcast) {
            return cannot_switch("BCAST mode on/off");
        }
        let mode = match (self.broadcast, self.opt_in, self.opt_out) {
            (false, false, false) => AllReads,
            (false, true, false) => OptIn,
            (false, false, true) => OptOut,
            (false, true, true) => {
                return Err(Error::new("ERR You can't specify both OPTIN mode and OPTOUT mode"));
            }
            (true, false, false) => Broadcast,
            (true, ..) => {
                return Err(Error::new("ERR OPTIN and OPTOUT are not compatible with BCAST"));
            }
        };
        match (old, mode) {
            (Some(OptIn), OptOut) | (Some(OptOut), OptIn) => cannot_switch("OPTIN/OPTOUT mode"),
            _ => Ok(mode),
        }
    }
}

fn tracking(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let switch = args.word()?;
    let mut options = Options::parse(ctx, args)?;
    if on_or_off(switch)? {
        let old = ctx.caller().tracking.as_deref();
        let mode = options.mode(old.map(|tracker| tracker.mode))?;
        refuse_overlaps(
            &options.prefixes,
            old.map_or(&BTreeSet::new(), |tracker| &tracker.prefixes),
        )?;
        if options.broadcast && options.prefixes.is_empty() {
            options.prefixes.push(b"");
        }
        let tracker = ctx.engine.start_tracking(ctx.client, &options.prefixes);
        (tracker.mode, tracker.no_loop) = (mode, options.no_loop);
        (tracker.redirect_id, tracker.has_broken_redirect) = (options.redirect_id, false);
    } else {
        ctx.engine.stop_tracking(ctx.client);
    }
    reply.ok();
    Ok(())
}

fn refuse_overlaps(given: &[&[u8]], existing: &BTreeSet<Box<[u8]>>) -> Result {
    let refuse = |prefix: &[u8], kind: &str, other: &[u8]| {
        let advice = b"'. Prefixes for a single client must not overlap.";
        Err(Error::joined(&[
            b"ERR Prefix '",
            prefix,
            b"' overlaps with ",
            kind.as_bytes(),
            b" prefix '",
            other,
            advice,
        ]))
    };
    let mut earlier = BTreeSet::new();
    for prefix in given {
        if let Some(other) = overlapping(existing, prefix) {
            return refuse(prefix, "an existing", other);
        }
        if let Some(other) = overlapping(&earlier, prefix) {
            return refuse(other, "another provided", prefix);
        }
        earlier.insert((*prefix).into());
    }
    Ok(())
}

/// Where no two overlap, only a neighbour in order can overlap another. The empty prefix is the
/// exception, as BCAST without PREFIX adds it unchecked.
fn overlapping<'a>(prefixes: &'a BTreeSet<Box<[u8]>>, prefix: &[u8]) -> Option<&'a [u8]> {
    let before = prefixes.range::<[u8], _>((Bound::Unbounded, Bound::Excluded(prefix))).next_back();
    let after = prefixes.range::<[u8], _>((Bound::Included(prefix), Bound::Unbounded)).next();
    let candidates = [prefixes.first(), before, after].into_iter().flatten();
    candidates
        .map(|other| &**other)
        .find(|other| other.starts_with(prefix) || prefix.starts_with(other))
}

fn caching(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let tracker = ctx.caller().tracking.as_mut().ok_or(Error::new(
        "ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled",
    ))?;
    let choices = [
        ("YES", ("YES", "OPTIN", TrackingMode::OptIn)),
        ("NO", ("NO", "OPTOUT", TrackingMode::OptOut)),
    ];
    let (answer, mode_name, mode) = args.choice(&choices).ok_or(Error::SYNTAX)?;
    if tracker.mode != mode {
        return Err(format!("ERR CLIENT CACHING {answer} is only valid when tracking is enabled in {mode_name} mode.").into());
    }
    tracker.has_opted = true;
    reply.ok();
    Ok(())
}

fn getredir(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    reply.integer(ctx.caller().shown_redirect_id());
    Ok(())
}

fn trackinginfo(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    let client = ctx.caller();
    let flags = client.tracking.as_deref().map_or(vec!["off"], flags);
    reply.map(3);
    reply.field("flags").set(flags.len());
    flags.iter().for_each(|flag| reply.bulk(flag));
    reply.field("redirect").integer(client.shown_redirect_id());
    reply
        .field("prefixes")
        .bulks(client.tracking.iter().flat_map(|tracker| &tracker.prefixes).collect::<Vec<_>>());
    Ok(())
}

fn flags(tracker: &Tracker) -> Vec<&'static str> {
    let is = |mode| tracker.mode == mode;
    let flags = [
        ("on", true),
        ("bcast", is(TrackingMode::Broadcast)),
        ("optin", is(TrackingMode::OptIn)),
        ("caching-yes", is(TrackingMode::OptIn) && tracker.has_opted),
        ("optout", is(TrackingMode::OptOut)),
        ("caching-no", is(TrackingMode::OptOut) && tracker.has_opted),
        ("noloop", tracker.no_loop),
        ("broken_redirect", tracker.has_broken_redirect),
    ];
    flags.into_iter().filter_map(|(name, is_set)| is_set.then_some(name)).collect()
}
