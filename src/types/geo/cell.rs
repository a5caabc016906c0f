//! The cells of the grids, and which of them a search starts from.

use smallvec::SmallVec;

use super::{
    Point, Shape,
    point::{BITS, EARTH_RADIUS_M, LATITUDE_MAX, LONGITUDE_MAX, interleave},
    shape::Span,
};

/// Half the equator.
const MAP_RADIUS_M: f64 = 20_037_726.37;
/// A cell and its neighbours, as steps east and north. Unsorted replies show this order.
const NEIGHBOURHOOD: [(i32, i32); 9] =
    [(0, 0), (0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)];

/// A cell of the grid with 2^depth columns and as many rows.
#[derive(Clone, Copy, PartialEq)]
pub struct Cell {
    column: u32,
    row: u32,
    depth: u32,
}

impl Cell {
    fn containing(point: Point, depth: u32) -> Self {
        let (column, row) = point.steps(LATITUDE_MAX);
        let coarsen = |step: u32| step.min((1 << BITS) - 1) >> (BITS - depth);
        Self { column: coarsen(column), row: coarsen(row), depth }
    }

    /// The first score inside it, and the first one after it.
    pub fn scores(self) -> (f64, f64) {
        let (prefix, shift) = (interleave(self.column, self.row), 2 * (BITS - self.depth));
        ((prefix << shift) as f64, ((prefix + 1) << shift) as f64)
    }

    /// In the order of their scores. `None` in the finest grid.
    pub fn quarters(self) -> Option<[Self; 4]> {
        let Self { column, row, depth } = self;
        let quarter = |bits: u32| Self {
            column: 2 * column + bits / 2,
            row: 2 * row + bits % 2,
            depth: depth + 1,
        };
        (depth < BITS).then(|| [0, 1, 2, 3].map(quarter))
    }

    /// Its middle, and how far it reaches from there.
    #[inline]
    pub fn area(self) -> (Point, Span) {
        let share = 1.0 / f64::from(1 << self.depth);
        let span = Span { east: LONGITUDE_MAX * share, north: LATITUDE_MAX * share };
        let longitude = f64::from(2 * self.column + 1) * span.east - LONGITUDE_MAX;
        (
            Point { longitude, latitude: f64::from(2 * self.row + 1) * span.north - LATITUDE_MAX },
            span,
        )
    }

    /// The grid wraps around at its edges.
    fn moved(self, (east, north): (i32, i32)) -> Self {
        let wrap = |index: u32, steps| index.wrapping_add_signed(steps) % (1 << self.depth);
        Self { column: wrap(self.column, east), row: wrap(self.row, north), ..self }
    }

    /// Up to nine cells that cover a shape. They are those that Redis scans, unless Redis would
    /// miss a part of the shape.
    pub fn covering(shape: &Shape) -> SmallVec<[Self; 9]> {
        let mut middle = Self::containing(shape.center, usual_depth(shape));
        while middle.depth > 1 && !middle.neighbourhood_covers(shape) {
            middle = Self::containing(shape.center, middle.depth - 1);
        }
        let mut cells = SmallVec::new();
        for cell in NEIGHBOURHOOD.map(|steps| middle.moved(steps)) {
            if !cells.contains(&cell) {
                cells.push(cell);
            }
        }
        cells
    }

    fn neighbourhood_covers(self, shape: &Shape) -> bool {
        let ((middle, span), Shape { center, reach, .. }) = (self.area(), shape);
        let north = (center.latitude + reach.north).min(LATITUDE_MAX);
        let south = (center.latitude - reach.north).max(-LATITUDE_MAX);
        (center.longitude - middle.longitude).abs() + reach.east <= 3.0 * span.east
            && (north - middle.latitude).max(middle.latitude - south) <= 3.0 * span.north
    }
}

/// The grid that Redis chooses. Nothing but the order of an unsorted reply depends on it.
fn usual_depth(shape: &Shape) -> u32 {
    let (center, (east_m, north_m)) = (shape.center, shape.extent.half_sides_m());
    let radius_m = shape.extent.radius_m();
    let doublings =
        (0..=BITS + 3).take_while(|n| radius_m * f64::from(1 << n) < MAP_RADIUS_M).count();
    let polar_levels = [66.0, 80.0].iter().filter(|limit| center.latitude.abs() > **limit).count();
    let depth = (doublings.saturating_sub(1 + polar_levels) as u32).clamp(1, BITS);

    let north = (north_m / EARTH_RADIUS_M).to_degrees();
    let east =
        (east_m / EARTH_RADIUS_M / (center.latitude.abs() + north).to_radians().cos()).to_degrees();
    let cell = Cell::containing(center, depth);
    let (span, beside) = (cell.area().1, |steps| cell.moved(steps).area().0);
    let falls_short = beside((0, 1)).latitude + span.north < center.latitude + north
        || beside((0, -1)).latitude - span.north > center.latitude - north
        || beside((1, 0)).longitude + span.east < center.longitude + east
        || beside((-1, 0)).longitude - span.east > center.longitude - east;
    (depth - u32::from(falls_short)).max(1)
}
