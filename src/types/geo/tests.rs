use rand::{RngExt, SeedableRng, rngs::SmallRng, seq::IndexedRandom};

use super::{point::LATITUDE_MAX, *};
use crate::types::{SortedSet, sorted_set::Limits};

/// A city, the crossing of all grid lines, the date line, and the map's edges and corners.
const SPOTS: &[(f64, f64)] = &[
    (116.4, 39.9),
    (0.0, 0.0),
    (180.0, -20.0),
    (30.0, 85.0),
    (-100.0, -84.0),
    (180.0, 85.0),
    (-180.0, -85.0),
];

fn random_point(rng: &mut SmallRng) -> Point {
    let ((longitude, latitude), spread) =
        (SPOTS.choose(rng).unwrap(), 10f64.powi(rng.random_range(-4..3)));
    let longitude = match longitude + rng.random_range(-spread..spread) {
        _ if rng.random_ratio(1, 50) => *longitude,
        beyond if beyond.abs() > 180.0 => beyond - 360f64.copysign(beyond),
        inside => inside,
    };
    let latitude =
        (latitude + rng.random_range(-spread..spread)).clamp(-LATITUDE_MAX, LATITUDE_MAX);
    Point::new(longitude, latitude).unwrap()
}

fn random_extent(rng: &mut SmallRng) -> Extent {
    let mut length = || match rng.random_range(0..40) {
        0 => 0.0,
        1 => f64::INFINITY,
        2..20 => 10f64.powf(rng.random_range(5.0..7.7)),
        _ => 10f64.powf(rng.random_range(0.0..5.0)),
    };
    let (width_m, height_m) = (length(), length());
    if rng.random() {
        Extent::Circle { radius_m: width_m }
    } else {
        Extent::Box { width_m, height_m }
    }
}

#[test]
fn a_search_finds_what_testing_every_member_finds() {
    let mut rng = SmallRng::seed_from_u64(1);
    let points: Vec<_> =
        (0..1500).map(|_| Point::from_score(random_point(&mut rng).score())).collect();
    let mut members: Vec<_> =
        points.iter().enumerate().map(|(n, point)| (n.to_string(), point.score())).collect();
    let set = SortedSet::from_distinct(&mut members, Limits { len_max: 128, member_len_max: 64 });
    for round in 0..1000 {
        let center =
            if rng.random() { random_point(&mut rng) } else { *points.choose(&mut rng).unwrap() };
        let shape = Shape::new(center, random_extent(&mut rng));
        let inside =
            |(_, score): &(String, f64)| shape.distance_inside_m(Point::from_score(*score));
        let mut wanted: Vec<_> = members.iter().filter_map(inside).collect();
        wanted.sort_by(f64::total_cmp);

        let order = *[Order::NearestFirst, Order::FarthestFirst].choose(&mut rng).unwrap();
        let count_max = if rng.random() { usize::MAX } else { rng.random_range(1..30) };
        let distances = |takes_any| {
            let found = search(&set, &shape, Selection { order, count_max, takes_any });
            found.iter().map(|found| found.distance_m).collect::<Vec<_>>()
        };
        if order == Order::FarthestFirst {
            wanted.reverse();
        }
        wanted.truncate(count_max);
        assert_eq!(distances(false), wanted, "round {round}");
        assert_eq!(distances(true).len(), wanted.len(), "round {round}");
    }
}
