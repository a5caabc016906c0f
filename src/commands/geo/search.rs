//! Finding the places inside a circle or a box.

use super::{
    family,
    query::{Form, Query},
    reply_distance, reply_point,
};
use crate::{
    commands::{prelude::*, sorted_set::STORE_KEYS},
    types::{
        SortedSet,
        geo::{self, Found, Point},
        sorted_set::Limits,
    },
};

const COST: &str = "O(log N + M log M) for M members in and near the area";

/// The keys of a GEORADIUS command whose options start at this position.
const fn radius_keys(options: isize) -> [Keys; 3] {
    const ONE: Extent = Extent::Range { last: 0, limit: 0 };
    [
        READ_KEY[0],
        Keys::after("STORE", options, ONE, &[Ow, Update]),
        Keys::after("STOREDIST", options, ONE, &[Ow, Update]),
    ]
}

pub const FAMILY: Family = family(&[
    Command::new("geosearch", -7, geosearch)
        .flags(&[ReadOnly])
        .keys(READ_KEY)
        .syntax("key <FROMMEMBER member|FROMLONLAT longitude:float latitude:float> <BYRADIUS radius:float <M|KM|FT|MI>|BYBOX width:float height:float <M|KM|FT|MI>> [ASC|DESC] [COUNT count:int [ANY]] [WITHCOORD] [WITHDIST] [WITHHASH]")
        .about("6.2.0", COST, "Finds the places inside a circle or a box."),
    Command::new("geosearchstore", -8, geosearchstore)
        .flags(&[Write, DenyOom])
        .keys(STORE_KEYS)
        .syntax("destination:key source:key <FROMMEMBER member|FROMLONLAT longitude:float latitude:float> <BYRADIUS radius:float <M|KM|FT|MI>|BYBOX width:float height:float <M|KM|FT|MI>> [ASC|DESC] [COUNT count:int [ANY]] [STOREDIST]")
        .about("6.2.0", COST, "Stores what GEOSEARCH finds."),
    Command::new("georadius", -6, georadius::<false>)
        .flags(&[Write, DenyOom])
        .keys(&radius_keys(6))
        .key_finder(|words| find_radius_keys(words, 6))
        .syntax("key longitude:float latitude:float radius:float <M|KM|FT|MI> [WITHCOORD] [WITHDIST] [WITHHASH] [COUNT count:int [ANY]] [ASC|DESC] [STORE key|STOREDIST key]")
        .about("3.2.0", COST, "Finds or stores the places within a distance of a point."),
    Command::new("georadius_ro", -6, georadius::<false>)
        .flags(&[ReadOnly])
        .keys(READ_KEY)
        .syntax("key longitude:float latitude:float radius:float <M|KM|FT|MI> [WITHCOORD] [WITHDIST] [WITHHASH] [COUNT count:int [ANY]] [ASC|DESC]")
        .about("3.2.10", COST, "Finds the places within a distance of a point."),
    Command::new("georadiusbymember", -5, georadius::<true>)
        .flags(&[Write, DenyOom])
        .keys(&radius_keys(5))
        .key_finder(|words| find_radius_keys(words, 5))
        .syntax("key member radius:float <M|KM|FT|MI> [WITHCOORD] [WITHDIST] [WITHHASH] [COUNT count:int [ANY]] [ASC|DESC] [STORE key|STOREDIST key]")
        .about("3.2.0", COST, "Finds or stores the places within a distance of another."),
    Command::new("georadiusbymember_ro", -5, georadius::<true>)
        .flags(&[ReadOnly])
        .keys(READ_KEY)
        .syntax("key member radius:float <M|KM|FT|MI> [WITHCOORD] [WITHDIST] [WITHHASH] [COUNT count:int [ANY]] [ASC|DESC]")
        .about("3.2.10", COST, "Finds the places within a distance of another."),
]);

/// The key specifications find only the first STORE, but the last one is what gets written.
fn find_radius_keys(words: &[&[u8]], mut position: usize) -> Vec<KeyUse> {
    let mut keys = vec![KeyUse::new(1, &[Ro, Access])];
    while position + 1 < words.len() {
        if words[position].is("STORE") || words[position].is("STOREDIST") {
            position += 1;
            keys.push(KeyUse::new(position, &[Ow, Update]));
        }
        position += 1;
    }
    keys
}

fn geosearch(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    search(Form::Search { destination: None }, ctx, args, reply)
}

fn geosearchstore(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    search(Form::Search { destination: Some(args.word()?) }, ctx, args, reply)
}

fn georadius<const BY_MEMBER: bool>(
    ctx: &mut Context,
    args: &mut Args,
    reply: &mut Reply,
) -> Result {
    let may_store = args.command().has(Write);
    search(Form::Radius { by_member: BY_MEMBER, may_store }, ctx, args, reply)
}

fn search<'a>(form: Form<'a>, ctx: &mut Context, args: &mut Args<'a>, reply: &mut Reply) -> Result {
    let limits = Limits::of(ctx.config());
    let set = ctx.read::<SortedSet>(args.word()?)?;
    let query = Query::parse(form, set, args)?;
    let found = match set.zip(query.shape()) {
        Some((set, shape)) => geo::search(set, &shape, query.selection()),
        None => Vec::new(),
    };
    let Some(destination) = query.destination else {
        reply.array(found.len());
        found.iter().for_each(|place| reply_place(reply, place, &query));
        return Ok(());
    };
    let score = |place: &Found| {
        if query.stores_distance { place.distance_m / query.unit_m } else { place.score }
    };
    let mut members: Vec<_> = found.iter().map(|place| (place.member, score(place))).collect();
    let (result, len) = (SortedSet::from_distinct(&mut members, limits), members.len());
    let is_search = matches!(form, Form::Search { .. });
    let mut key = ctx.open(destination);
    key.store(
        result,
        Event::sorted_set(if is_search { "geosearchstore" } else { "georadiusstore" }),
    );
    key.count_more_changes(len.saturating_sub(1));
    reply.integer(len);
    Ok(())
}

fn reply_place(reply: &mut Reply, place: &Found, query: &Query) {
    if query.detail_count() > 0 {
        reply.array(1 + query.detail_count());
    }
    reply.bulk(place.member);
    if query.with_distance {
        reply_distance(reply, place.distance_m / query.unit_m);
    }
    if query.with_hash {
        reply.integer(place.score as i64);
    }
    if query.with_position {
        reply_point(reply, Point::from_score(place.score));
    }
}
