//! The circle or box of a search: the exact test, and bounds that need no trigonometry.

use std::f64::consts::{FRAC_PI_2, SQRT_2};

use super::point::{EARTH_RADIUS_M, LATITUDE_MAX, LONGITUDE_MAX, Point};

/// Bounds are loosened by this much, in degrees or as a ratio, which is far more than rounding errs.
const SLACK: f64 = 1e-9;

#[derive(Clone, Copy)]
pub enum Extent {
    Circle {
        radius_m: f64,
    },
    /// Its width is measured at each point's own latitude.
    Box {
        width_m: f64,
        height_m: f64,
    },
}

impl Extent {
    pub(super) fn half_sides_m(self) -> (f64, f64) {
        match self {
            Self::Circle { radius_m } => (radius_m, radius_m),
            Self::Box { width_m, height_m } => (width_m / 2.0, height_m / 2.0),
        }
    }

    /// Of the circle around it, if the earth were flat.
    pub(super) fn radius_m(self) -> f64 {
        match self {
            Self::Circle { radius_m } => radius_m,
            Self::Box { width_m, height_m } => width_m.hypot(height_m) / 2.0,
        }
    }
}

/// How many degrees something reaches to either side of its middle.
#[derive(Clone, Copy, Default)]
pub struct Span {
    pub east: f64,
    pub north: f64,
}

pub struct Shape {
    pub(super) center: Point,
    pub(super) extent: Extent,
    /// No point inside lies further from the center.
    pub(super) reach: Span,
    latitude_cosine: f64,
}

/// A distance as the haversine of its angle, `sin²(angle / 2)`, which grows with it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Haversine(pub(super) f64);

impl Haversine {
    /// Nearer than the center itself.
    pub const NOTHING: Self = Self(-1.0);

    pub fn at_least(distance_m: f64) -> Self {
        Self(sine(distance_m / EARTH_RADIUS_M / 2.0).powi(2) * (1.0 + SLACK))
    }
}

/// Stays at 1 beyond a right angle.
fn sine(angle: f64) -> f64 {
    angle.min(FRAC_PI_2).sin()
}

impl Shape {
    pub fn new(center: Point, extent: Extent) -> Self {
        let (east_m, north_m) = extent.half_sides_m();
        let north = (north_m / EARTH_RADIUS_M).to_degrees() + SLACK;
        let latitude_cosine = center.latitude.to_radians().cos();
        let (ratio, factor) = match extent {
            Extent::Circle { .. } => (sine(east_m / EARTH_RADIUS_M) / latitude_cosine, 1.0),
            Extent::Box { .. } => {
                let widest = (center.latitude.abs() + north).min(LATITUDE_MAX).to_radians();
                (sine(east_m / EARTH_RADIUS_M / 2.0) / widest.cos(), 2.0)
            }
        };
        // From a ratio of 1 on, the shape goes all the way around a pole.
        let ratio = ratio * (1.0 + SLACK);
        let east = if ratio < 1.0 { factor * ratio.asin().to_degrees() } else { LONGITUDE_MAX };
        Self { center, extent, reach: Span { east: east + SLACK, north }, latitude_cosine }
    }

    /// The point's distance from the center, if it lies inside.
    #[inline]
    pub fn distance_inside_m(&self, point: Point) -> Option<f64> {
        match self.extent {
            Extent::Circle { radius_m } => {
                Some(self.center.distance_m(point)).filter(|distance_m| *distance_m <= radius_m)
            }
            Extent::Box { width_m, height_m } => {
                let level = Point { longitude: self.center.longitude, ..point };
                (point.northward_distance_m(self.center) <= height_m / 2.0
                    && point.distance_m(level) <= width_m / 2.0)
                    .then(|| self.center.distance_m(point))
            }
        }
    }

    /// No point inside is further from the center.
    pub(super) fn horizon(&self) -> Haversine {
        match self.extent {
            Extent::Circle { radius_m } => Haversine::at_least(radius_m),
            Extent::Box { .. } => Haversine(2.0),
        }
    }

    /// No point of an area is nearer to the center than this. It is infinite if the area lies
    /// beyond the shape's reach.
    #[inline]
    pub(super) fn nearest(&self, (middle, span): (Point, Span)) -> Haversine {
        let across = (middle.longitude - self.center.longitude).abs();
        let along = (middle.latitude - self.center.latitude).abs();
        let gap_east = across.min(2.0 * LONGITUDE_MAX - across) - span.east - SLACK;
        let gap_north = along - span.north - SLACK;
        if gap_east > self.reach.east || gap_north > self.reach.north {
            return Haversine(f64::INFINITY);
        }
        // The sine is above the first two terms of its series, and the cosine's slope is at most 1.
        let haversine = |gap: f64| {
            // The series turns back down a little before a right angle.
            let half = (gap.to_radians() / 2.0).clamp(0.0, SQRT_2);
            (half - half * half * half * (1.0 / 6.0)).powi(2)
        };
        let cosine = (self.latitude_cosine - (along + span.north).to_radians()).max(0.0);
        Haversine(haversine(gap_north) + self.latitude_cosine * cosine * haversine(gap_east))
    }
}
