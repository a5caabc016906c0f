use rand::{RngExt, SeedableRng, rngs::SmallRng};

use super::{Operator::*, *};

/// Long runs of one byte, so that searches have something to skip.
fn random_bytes(rng: &mut SmallRng) -> Vec<u8> {
    let (usual, rarity) = ([0, 255][rng.random_range(0..2)], [1, 400][rng.random_range(0..2)]);
    let len = rng.random_range(0..900) >> (4 * rng.random_range(0..3));
    (0..len).map(|_| if rng.random_ratio(1, rarity) { rng.random() } else { usual }).collect()
}

#[test]
fn counting_and_finding_agree_with_a_walk_over_the_bits() {
    let mut rng = SmallRng::seed_from_u64(1);
    for _ in 0..1000 {
        let bytes = random_bytes(&mut rng);
        let start = rng.random_range(0..=8 * bytes.len());
        let bits = start..rng.random_range(start..=8 * bytes.len());
        assert_eq!(
            count_ones(&bytes, bits.clone()),
            bits.clone().filter(|bit| get(&bytes, *bit)).count()
        );
        for wanted in [false, true] {
            assert_eq!(
                find(&bytes, bits.clone(), wanted),
                bits.clone().find(|bit| get(&bytes, *bit) == wanted)
            );
        }
    }
}

#[test]
fn operators_agree_with_their_definitions() {
    let mut rng = SmallRng::seed_from_u64(2);
    for operator in [And, Or, Xor, Not, Diff, Diff1, AndOr, One].repeat(12) {
        let first = random_bytes(&mut rng);
        let other_count = if operator == Not { 0 } else { rng.random_range(0..4) };
        let others: Vec<_> = (0..other_count).map(|_| random_bytes(&mut rng)).collect();
        let result =
            operator.apply(&first, &mut others.iter().map(Vec::as_slice).collect::<Vec<_>>());
        assert_eq!(result.len(), others.iter().map(Vec::len).fold(first.len(), usize::max));
        for bit in 0..8 * result.len() {
            let (is_first, count) =
                (get(&first, bit), others.iter().filter(|other| get(other, bit)).count());
            let expected = match operator {
                And => is_first && count == other_count,
                Or => is_first || count > 0,
                Xor => is_first != (count % 2 == 1),
                Not => !is_first,
                Diff => is_first && count == 0,
                Diff1 => !is_first && count > 0,
                AndOr => is_first && count > 0,
                One => count + usize::from(is_first) == 1,
            };
            assert_eq!(get(&result, bit), expected, "{operator:?}");
        }
    }
}

#[test]
fn a_field_reads_back_and_leaves_its_neighbours_alone() {
    let mut rng = SmallRng::seed_from_u64(3);
    for (offset, width) in (0..16).flat_map(|offset| (1..=64).map(move |width| (offset, width))) {
        let field = Field { offset, width, is_signed: width == 64 || rng.random() };
        let before: [u8; 11] = rng.random();
        let (mut after, value) = (before, field.fit(rng.random(), Overflow::Wrap).unwrap());
        field.write(&mut after, value);
        assert_eq!(field.read(&after), value);
        let end = offset + width as usize;
        for bit in 0..88 {
            let expected = if (offset..end).contains(&bit) {
                value >> (end - 1 - bit) & 1 == 1
            } else {
                get(&before, bit)
            };
            assert_eq!(get(&after, bit), expected);
        }
    }
}
