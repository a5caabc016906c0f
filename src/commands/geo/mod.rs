//! Commands on places, which are the members of a sorted set.

mod places;
mod query;
mod search;

use super::prelude::*;
use crate::types::geo::Point;

pub const FAMILIES: &[&Family] = &[&places::FAMILY, &search::FAMILY];

const fn family(commands: &'static [Command]) -> Family {
    Family { group: "geo", categories: &[Category::Geo], commands }
}

#[inline]
fn parse_point([longitude, latitude]: [&[u8]; 2]) -> Result<Point> {
    let (longitude, latitude) = (longitude.float()?, latitude.float()?);
    Point::new(longitude, latitude).ok_or_else(|| {
        format!("ERR invalid longitude,latitude pair {longitude:.6},{latitude:.6}").into()
    })
}

/// The unit's length in metres.
fn parse_unit(name: &[u8]) -> Result<f64> {
    name.choice(&[("M", 1.0), ("KM", 1000.0), ("FT", 0.3048), ("MI", 1609.34)])
        .ok_or(Error::new("ERR unsupported unit provided. please use M, KM, FT, MI"))
}

fn reply_point(reply: &mut Reply, point: Point) {
    reply.array(2);
    reply.double(point.longitude);
    reply.double(point.latitude);
}

/// With four decimals, and as a string in RESP3 too.
fn reply_distance(reply: &mut Reply, distance: f64) {
    let (mut text, mut rest) = ([b'.'; 24], (distance * 1e4).round_ties_even() as u64);
    let (mut start, point) = (text.len(), text.len() - 5);
    while rest > 0 || start >= point {
        start -= 1;
        if start != point {
            (text[start], rest) = (b'0' + (rest % 10) as u8, rest / 10);
        }
    }
    reply.bulk(&text[start..]);
}
