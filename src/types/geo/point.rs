//! Points, their scores and the distances between them.
//!
//! The order of the arithmetic decides the last digit of a reply, so it must stay as it is.

pub const EARTH_RADIUS_M: f64 = 6_372_797.560_856;
/// Where the square map of the web Mercator projection ends.
pub const LATITUDE_MAX: f64 = 85.051_128_78;
pub const LONGITUDE_MAX: f64 = 180.0;
/// The bits that a score has for each coordinate.
pub const BITS: u32 = 26;
const STEP_COUNT: f64 = (1 << BITS) as f64;

/// In degrees.
#[derive(Clone, Copy)]
pub struct Point {
    pub longitude: f64,
    pub latitude: f64,
}

impl Point {
    /// `None` if it is off the map.
    pub fn new(longitude: f64, latitude: f64) -> Option<Self> {
        (longitude.abs() <= LONGITUDE_MAX && latitude.abs() <= LATITUDE_MAX)
            .then_some(Self { longitude, latitude })
    }

    /// The middle of the square that a score stands for. Any score gives some point.
    #[inline]
    pub fn from_score(score: f64) -> Self {
        let bits = score_bits(score);
        let middle = |step: u32, max: f64| {
            let edge = |step: f64| -max + step / STEP_COUNT * (2.0 * max);
            ((edge(step.into()) + edge(f64::from(step) + 1.0)) / 2.0).min(max)
        };
        Self {
            longitude: middle(even_bits(bits >> 1), LONGITUDE_MAX),
            latitude: middle(even_bits(bits), LATITUDE_MAX),
        }
    }

    /// It has 52 bits, or more for a point on the very north or east edge of the map.
    pub fn score(self) -> f64 {
        let (column, row) = self.steps(LATITUDE_MAX);
        interleave(column, row) as f64
    }

    /// The standard geohash, whose map reaches the poles. A score has no bits for the last letter.
    pub fn geohash(self) -> [u8; 11] {
        const LETTERS: &[u8; 32] = b"0123456789bcdefghjkmnpqrstuvwxyz";
        let (column, row) = self.steps(90.0);
        let bits = interleave(column, row) >> 2 << 5;
        std::array::from_fn(|index| LETTERS[(bits >> (50 - 5 * index)) as usize % 32])
    }

    /// Along the surface, by the haversine formula.
    #[inline]
    pub fn distance_m(self, other: Self) -> f64 {
        let across = ((other.longitude.to_radians() - self.longitude.to_radians()) / 2.0).sin();
        if across == 0.0 {
            return self.northward_distance_m(other);
        }
        let (from, to) = (self.latitude.to_radians(), other.latitude.to_radians());
        let along = ((to - from) / 2.0).sin();
        let haversine = along * along + from.cos() * to.cos() * across * across;
        2.0 * EARTH_RADIUS_M * haversine.min(1.0).sqrt().asin()
    }

    /// Between the two latitudes, along a meridian.
    #[inline]
    pub(super) fn northward_distance_m(self, other: Self) -> f64 {
        EARTH_RADIUS_M * (other.latitude.to_radians() - self.latitude.to_radians()).abs()
    }

    /// Its column and row in the finest grid.
    pub(super) fn steps(self, latitude_max: f64) -> (u32, u32) {
        let step = |degrees: f64, max: f64| ((degrees + max) / (2.0 * max) * STEP_COUNT) as u32;
        (step(self.longitude, LONGITUDE_MAX), step(self.latitude, latitude_max))
    }
}

/// ZADD can put any score in a set of places. Those out of range are read as Redis reads them.
#[inline]
fn score_bits(score: f64) -> u64 {
    if score < i64::MAX as f64 {
        score as i64 as u64
    } else if score < u64::MAX as f64 {
        score as u64
    } else {
        0
    }
}

/// Entry `n` keeps every other run of 2^n bits.
const MASKS: [u64; 6] = [
    0x5555_5555_5555_5555,
    0x3333_3333_3333_3333,
    0x0f0f_0f0f_0f0f_0f0f,
    0x00ff_00ff_00ff_00ff,
    0x0000_ffff_0000_ffff,
    0x0000_0000_ffff_ffff,
];

#[inline]
pub fn interleave(column: u32, row: u32) -> u64 {
    let spread =
        |bits: u32| (0..5).rfold(u64::from(bits), |bits, n| (bits | bits << (1 << n)) & MASKS[n]);
    spread(column) << 1 | spread(row)
}

#[inline]
fn even_bits(bits: u64) -> u32 {
    (0..5).fold(bits & MASKS[0], |bits, n| (bits | bits >> (1 << n)) & MASKS[n + 1]) as u32
}
