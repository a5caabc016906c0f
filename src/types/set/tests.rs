use std::{collections::BTreeSet, ops::ControlFlow};

use rand::{RngExt, SeedableRng, rngs::SmallRng};

use super::*;

type Model = BTreeSet<Vec<u8>>;

const LIMITS: Limits = Limits { integer_count_max: 60, member_count_max: 40, member_len_max: 20 };

fn model_of(set: &Set) -> Model {
    assert_eq!(set.iter().count(), set.len());
    set.iter().map(|member| member.to_vec()).collect()
}

/// Builds a set of any form by random edits, checking each against the model.
fn random_set(rng: &mut SmallRng) -> (Set, Model) {
    let (mut set, mut model) = (Set::default(), Model::new());
    let text_share = [0.0, 0.0, 0.3][rng.random_range(0..3)];
    for _ in 0..rng.random_range(0..150) {
        let number = rng.random_range(-20..20i64) << [0, 0, 12, 40][rng.random_range(0..4)];
        let width = if rng.random_bool(text_share) { rng.random_range(14..18) } else { 0 };
        let member = format!("{number:width$}").into_bytes();
        assert_eq!(set.contains(&member), model.contains(&member));
        match rng.random_range(0..10) {
            0 => set.pop(rng, |member| assert!(model.remove(member))),
            1 | 2 => assert_eq!(set.remove(&member), model.remove(&member)),
            _ => assert_eq!(set.insert(&member, LIMITS), model.insert(member)),
        }
    }
    (set, model)
}

#[test]
fn every_form_agrees_with_a_model() {
    let (mut rng, mut encodings) = (SmallRng::seed_from_u64(1), BTreeSet::new());
    for _ in 0..100 {
        let (set, model) = random_set(&mut rng);
        assert_eq!(model_of(&set.clone()), model);
        let picks: Model = set.sample(9, &mut rng).iter().map(|member| member.to_vec()).collect();
        assert!(picks.len() == model.len().min(9) && picks.is_subset(&model));
        encodings.insert(set.encoding());
    }
    assert_eq!(encodings.len(), 3);
}

#[test]
fn algebra_agrees_with_a_model() {
    let mut rng = SmallRng::seed_from_u64(2);
    for round in 0..150 {
        let (sets, models): (Vec<_>, Vec<_>) =
            (0..[1, 2, 2, 3, 9][round % 5]).map(|_| random_set(&mut rng)).unzip();
        let sets: Vec<_> = sets.iter().collect();
        let fold = |combine: fn(&Model, &Model) -> Model| {
            models[1..].iter().fold(models[0].clone(), |all, next| combine(&all, next))
        };
        let [mut common, mut rest, mut all] = [const { Model::new() }; 3];
        let collect = |model: &mut Model, batch: &[Member]| {
            batch.iter().for_each(|member| assert!(model.insert(member.to_vec())));
        };
        algebra::intersect(&sets, |batch| {
            collect(&mut common, batch);
            ControlFlow::Continue(())
        });
        algebra::subtract(&sets, &mut |batch| collect(&mut rest, batch));
        algebra::unite(&sets, &mut |batch| collect(&mut all, batch));
        let expected = [fold(|a, b| a & b), fold(|a, b| a - b), fold(|a, b| a | b)];
        assert_eq!([common, rest, all], expected);
        let builders = [algebra::intersection, algebra::difference, algebra::union];
        assert_eq!(builders.map(|build| model_of(&build(&sets, LIMITS))), expected);
    }
}
