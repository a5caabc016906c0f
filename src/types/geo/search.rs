//! Finds the members that lie inside a shape.
//!
//! A crowded cell is cut into quarters, for as long as that leaves something to rule out. When only
//! the nearest few are wanted, near quarters go first, and what they hold draws the horizon in.

use std::{cmp::Ordering, ops::Range};

use super::{
    Point, Shape,
    cell::Cell,
    point::{BITS, LATITUDE_MAX, LONGITUDE_MAX},
    shape::{Haversine, Span},
};
use crate::types::{
    SortedSet,
    sorted_set::{Cut, Direction},
};

/// A cell with more members than this is cheaper to cut up than to read.
const SCAN_LEN_MAX: usize = 48;

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    /// Cell by cell, and by score within a cell.
    Unsorted,
    NearestFirst,
    FarthestFirst,
}

#[derive(Clone, Copy)]
pub struct Selection {
    pub order: Order,
    /// At least one.
    pub count_max: usize,
    /// The first members found will do, rather than the best.
    pub takes_any: bool,
}

pub struct Found<'a> {
    pub member: &'a [u8],
    pub score: f64,
    pub distance_m: f64,
    /// Its cell and its rank: its place in an unsorted result, which also breaks ties.
    sequence: (u32, u32),
}

pub fn search<'a>(set: &'a SortedSet, shape: &Shape, selection: Selection) -> Vec<Found<'a>> {
    let (horizon, trim_len) = (shape.horizon(), selection.count_max);
    let mut search =
        Search { set, shape, selection, horizon, trim_len, cell_number: 0, found: Vec::new() };
    for cell in Cell::covering(shape) {
        if search.is_worth_a_visit(shape.nearest(cell.area())) {
            search.visit(cell, ranks_between(set, cell.scores()));
        }
        search.cell_number += 1;
    }
    // Points on the very edge of the map have scores beyond those of any cell.
    if shape.center.longitude.abs() + shape.reach.east >= LONGITUDE_MAX
        || shape.center.latitude + shape.reach.north >= LATITUDE_MAX
    {
        let first = (1u64 << (2 * BITS)) as f64;
        search.scan(ranks_between(set, (first, 4.0 * first)));
    }
    let mut found = search.found;
    if selection.order != Order::Unsorted {
        found.sort_unstable_by(|first, second| selection.order.compare(first, second));
    }
    found.truncate(selection.count_max);
    found
}

fn ranks_between(set: &SortedSet, (start, end): (f64, f64)) -> Range<usize> {
    set.ranks_between(Cut::BeforeScore(start), Cut::BeforeScore(end))
}

impl Order {
    #[inline]
    fn compare(self, first: &Found, second: &Found) -> Ordering {
        let by_distance = match self {
            Self::Unsorted => Ordering::Equal,
            Self::NearestFirst => first.distance_m.total_cmp(&second.distance_m),
            Self::FarthestFirst => second.distance_m.total_cmp(&first.distance_m),
        };
        by_distance.then_with(|| first.sequence.cmp(&second.sequence))
    }
}

struct Search<'a, 's> {
    set: &'a SortedSet,
    shape: &'s Shape,
    selection: Selection,
    /// Nothing further away can be in the result.
    horizon: Haversine,
    /// When this many are found, all but the best are dropped.
    trim_len: usize,
    cell_number: u32,
    found: Vec<Found<'a>>,
}

impl Search<'_, '_> {
    #[inline]
    fn is_worth_a_visit(&self, nearest: Haversine) -> bool {
        nearest <= self.horizon
    }

    fn visit(&mut self, cell: Cell, ranks: Range<usize>) {
        let Some(quarters) = cell.quarters().filter(|_| ranks.len() > SCAN_LEN_MAX) else {
            return self.scan(ranks);
        };
        let mut end = ranks.end;
        let mut parts = [3, 2, 1, 0].map(|index| {
            let quarter = quarters[index];
            let start = match index {
                0 => ranks.start,
                _ => self.set.count_before(Cut::BeforeScore(quarter.scores().0)),
            };
            (self.shape.nearest(quarter.area()), quarter, start..std::mem::replace(&mut end, start))
        });
        parts.reverse();
        if self.selection.order == Order::NearestFirst && !self.selection.takes_any {
            parts.sort_by(|first, second| first.0.0.total_cmp(&second.0.0));
        }
        for (nearest, quarter, ranks) in parts {
            if self.is_worth_a_visit(nearest) {
                self.visit(quarter, ranks);
            }
        }
    }

    fn scan(&mut self, ranks: Range<usize>) {
        for (rank, (member, score)) in
            ranks.clone().zip(self.set.range(ranks, Direction::Ascending))
        {
            let point = Point::from_score(score);
            if self.is_worth_a_visit(self.shape.nearest((point, Span::default())))
                && let Some(distance_m) = self.shape.distance_inside_m(point)
            {
                self.found.push(Found {
                    member,
                    score,
                    distance_m,
                    sequence: (self.cell_number, rank as u32),
                });
                if self.found.len() >= self.trim_len {
                    self.trim();
                }
            }
            if self.horizon == Haversine::NOTHING {
                return;
            }
        }
    }

    fn trim(&mut self) {
        let Selection { order, count_max, takes_any } = self.selection;
        if takes_any {
            self.horizon = Haversine::NOTHING;
            return;
        }
        let (_, worst, _) = self
            .found
            .select_nth_unstable_by(count_max - 1, |first, second| order.compare(first, second));
        if order == Order::NearestFirst {
            self.horizon = Haversine::at_least(worst.distance_m);
        }
        self.found.truncate(count_max);
        self.trim_len = 2 * count_max;
    }
}
