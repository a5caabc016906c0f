//! Adding places, and reading single ones.

use smallvec::SmallVec;

use super::{family, parse_point, parse_unit, reply_distance, reply_point};
use crate::{
    commands::{
        prelude::*,
        sorted_set::{Update, reply_each_score},
    },
    types::{SortedSet, geo::Point},
};

pub const FAMILY: Family = family(&[
    Command::new("geoadd", -5, geoadd)
        .flags(&[Write, DenyOom])
        .keys(&[Keys::at(1, &[Rw, Update])])
        .member(-1)
        .syntax("key [NX|XX] [CH] <longitude:float latitude:float member>...")
        .about("3.2.0", "O(log N) a member", "Adds places to a sorted set, or moves them."),
    Command::new("geopos", -2, geopos)
        .flags(&[ReadOnly])
        .keys(READ_KEY)
        .member(2)
        .syntax("key [member...]")
        .about("3.2.0", "O(1) a member", "Reads the longitudes and latitudes of places."),
    Command::new("geohash", -2, geohash)
        .flags(&[ReadOnly])
        .keys(READ_KEY)
        .member(2)
        .syntax("key [member...]")
        .about("3.2.0", "O(1) a member", "Reads places as standard geohash strings."),
    Command::new("geodist", -4, geodist)
        .flags(&[ReadOnly])
        .keys(READ_KEY)
        .member(2)
        .syntax("key member1 member2 [M|KM|FT|MI]")
        .about("3.2.0", "O(1)", "Measures the distance between two places."),
]);

fn geoadd(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (key, mut update) = (args.word()?, Update::default());
    while update.take_option(args) {}
    let (places @ [_, ..], []) = args.rest().as_chunks() else { return Err(Error::SYNTAX) };
    if update.only_new && update.only_existing {
        return Err(Error::SYNTAX);
    }
    let mut members = SmallVec::<[_; 8]>::new();
    for [longitude, latitude, member] in places {
        members.push((*member, parse_point([longitude, latitude])?.score()));
    }
    update.apply(ctx, key, &members, reply)
}

fn geopos(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply_each_score(ctx, args, reply, |reply, score| match score {
        Some(score) => reply_point(reply, Point::from_score(score)),
        None => reply.null_array(),
    })
}

fn geohash(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply_each_score(ctx, args, reply, |reply, score| {
        reply.bulk_or_null(score.map(|score| Point::from_score(score).geohash()));
    })
}

fn geodist(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [key, first, second] = args.words()?;
    let unit_m = match args.rest() {
        [] => 1.0,
        [unit] => parse_unit(unit)?,
        _ => return Err(Error::SYNTAX),
    };
    let set = ctx.read::<SortedSet>(key)?;
    let point = |member| set?.score(member).map(Point::from_score);
    match point(first).zip(point(second)) {
        Some((first, second)) => reply_distance(reply, first.distance_m(second) / unit_m),
        None => reply.null(),
    }
    Ok(())
}
