use std::collections::{BTreeSet, HashMap};

use rand::{RngExt, SeedableRng, rngs::SmallRng, seq::SliceRandom};

use super::*;

const LIMITS: Limits = Limits { len_max: 128, member_len_max: 64 };

/// Scores are whole, so that they can be ordered as integers.
#[derive(Default)]
struct Model {
    order: BTreeSet<(i32, Vec<u8>)>,
    scores: HashMap<Vec<u8>, i32>,
}

impl Model {
    fn remove(&mut self, member: &[u8]) -> bool {
        self.scores
            .remove_entry(member)
            .is_some_and(|(member, old)| self.order.remove(&(old, member)))
    }

    fn insert(&mut self, member: &[u8], score: i32) -> bool {
        let is_new = !self.remove(member);
        self.scores.insert(member.into(), score);
        self.order.insert((score, member.into()));
        is_new
    }

    fn check(&self, set: &SortedSet, rng: &mut SmallRng) {
        let all: Vec<_> =
            self.order.iter().map(|(score, member)| (&member[..], f64::from(*score))).collect();
        assert!(set.iter().eq(all.iter().copied()));
        assert!(set.range(0..all.len(), Direction::Descending).eq(all.iter().rev().copied()));
        for (rank, (member, score)) in all.iter().enumerate() {
            assert_eq!(set.rank(member), Some((rank, *score)));
        }
        for _ in 0..all.len().min(20) {
            let rank = rng.random_range(0..all.len());
            let (ranks, score) = (rank..all.len().min(rank + 100), all[rank].1);
            let wanted = all[ranks.clone()].iter().copied();
            assert!(set.range(ranks.clone(), Direction::Ascending).eq(wanted.clone()));
            assert!(set.range(ranks, Direction::Descending).eq(wanted.rev()));
            assert_eq!(
                set.ranks_between(Cut::BeforeScore(score), Cut::AfterScore(score)),
                all.partition_point(|item| item.1 < score)
                    ..all.partition_point(|item| item.1 <= score)
            );
        }
    }
}

/// Some are empty, and some too long to lie in a leaf.
fn name(number: usize) -> Vec<u8> {
    number.to_string().repeat([0, 1, 1, 2, 9][number % 5]).into()
}

fn churn(name_count: usize, score_count: i32, step_count: usize) {
    let mut rng = SmallRng::seed_from_u64(name_count as u64);
    let (mut set, mut model) = (SortedSet::default(), Model::default());
    for step in 0..step_count {
        let member = name(rng.random_range(0..name_count));
        let is_growing = (step * 4 / step_count).is_multiple_of(2);
        if rng.random_bool(if is_growing { 0.9 } else { 0.2 }) {
            let score = rng.random_range(0..score_count);
            assert_eq!(set.insert(&member, score.into(), LIMITS), model.insert(&member, score));
        } else if is_growing || rng.random_ratio(99, 100) {
            assert_eq!(set.remove(&member), model.remove(&member));
        } else {
            let start = rng.random_range(0..=set.len()) * rng.random_range(0..2);
            let ranks = start..set.len().min(start + rng.random_range(0..name_count / 20 + 3));
            set.range(ranks.clone(), Direction::Ascending)
                .for_each(|gone| _ = model.remove(gone.0));
            set.remove_range(ranks);
        }
        if step % (name_count / 8) == 0 {
            model.check(&set, &mut rng);
        }
    }
    model.check(&set.clone(), &mut rng);
}

#[test]
fn a_small_set_agrees_with_a_model() {
    churn(40, 10, 3000);
}

#[test]
fn a_large_set_agrees_with_a_model() {
    churn(400, 50, 6000);
    churn(9000, 3, 40_000);
    churn(9001, 1_000_000, 40_000);
}

#[test]
fn small_scores_survive_the_arrival_of_a_wide_one() {
    for wide in [0.5, 2_147_483_648.0, f64::INFINITY] {
        for member in [b"b", b"c"] {
            let mut set =
                SortedSet::from_distinct(&mut [("a", i32::MIN.into()), ("b", -1.0)], LIMITS);
            set.insert(member, wide, LIMITS);
            assert_eq!(set.at(0), (&b"a"[..], i32::MIN.into()));
            assert_eq!(set.at(set.len() - 1), (&member[..], wide));
        }
    }
}

fn filled(scores: impl Iterator<Item = usize>) -> SortedSet {
    let mut set = SortedSet::default();
    for (number, score) in scores.enumerate() {
        set.insert(format!("{number:08}").as_bytes(), score as f64, LIMITS);
    }
    set
}

#[test]
fn leaves_stay_well_filled_in_any_order_and_under_removal() {
    const LEN: usize = 12_000;
    let cost = |set: &SortedSet| set.heap_size() / set.len();
    assert!(cost(&filled(0..LEN)) <= 44);
    assert!(cost(&filled((0..LEN).rev())) <= 44);
    assert!(cost(&filled((0..LEN).map(|number| number % 7))) <= 46);
    let mut shuffled: Vec<_> = (0..LEN).collect();
    shuffled.shuffle(&mut SmallRng::seed_from_u64(1));
    let mut set = filled(shuffled.into_iter());
    assert!(cost(&set) <= 56);
    (0..LEN * 9 / 10).for_each(|number| assert!(set.remove(format!("{number:08}").as_bytes())));
    assert!(cost(&set) <= 100);
}

#[test]
fn a_set_of_four_levels_is_built_searched_and_emptied() {
    let names: Vec<_> = (0..90_000).map(|number| format!("a long name {number:06}")).collect();
    let mut members: Vec<_> = names.iter().rev().map(|name| (name, 0.0)).collect();
    let mut set = SortedSet::from_members(&mut members, LIMITS).unwrap();
    let mut left = &names[..];
    while left.len() > 3000 {
        let middle = left[left.len() / 2].as_bytes();
        let ranks = set.ranks_between(Cut::BeforeBytes(middle), Cut::AfterBytes(middle));
        assert_eq!(ranks, left.len() / 2..left.len() / 2 + 1);
        assert_eq!(set.rank(middle), Some((ranks.start, 0.0)));
        set.remove_range(0..2000);
        set.remove_range(set.len() - 1000..set.len());
        left = &left[2000..left.len() - 1000];
    }
    set.remove_range(0..set.len());
    assert!(set.is_empty() && set.iter().next().is_none());
    assert!(set.heap_size() < 50_000);
}

#[test]
fn building_refuses_a_repeated_member_and_nan() {
    for len in [3, 500] {
        let mut members: Vec<_> = (0..len).map(|number| (number.to_string(), 1.0)).collect();
        members.push(("1".into(), 2.0));
        assert!(SortedSet::from_members(&mut members, LIMITS).is_none());
    }
    assert!(SortedSet::from_members(&mut [("a", f64::NAN)], LIMITS).is_none());
}

#[test]
fn a_scan_returns_each_member_once_while_scores_change() {
    let (mut set, mut cursor, mut seen) = (filled(0..2000), 0, Vec::new());
    loop {
        cursor = set.scan(cursor, 10, |member, _| seen.push(member.to_vec()));
        set.insert(seen.last().unwrap(), -1.0, LIMITS);
        if cursor == 0 {
            break;
        }
    }
    assert_eq!((seen.len(), seen.iter().collect::<BTreeSet<_>>().len()), (2000, 2000));
}

#[test]
fn there_is_no_room_for_more_edits_than_leaves_can_be_numbered() {
    let limits = Limits { len_max: 128, member_len_max: 64 };
    for len in [0, 1000] {
        let mut members: Vec<_> = (0..len).map(|n| (n.to_string(), 0.0)).collect();
        let set = SortedSet::from_distinct(&mut members, limits);
        assert!(set.has_room_for(1 << 25) && !set.has_room_for(1 << 26));
    }
}
