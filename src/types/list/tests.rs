use rand::{RngExt, SeedableRng, rngs::SmallRng};

use super::*;

fn random_text(rng: &mut SmallRng) -> Vec<u8> {
    match rng.random_range(0..100) {
        0 => vec![b'h'; [4080, 8185, 9000, 70_000][rng.random_range(0..4)]],
        1..10 => vec![b'l'; rng.random_range(245..249)],
        10..40 => (rng.random::<i64>() >> rng.random_range(0..64)).to_string().into(),
        _ => vec![b'0'; rng.random_range(0..4)],
    }
}

/// Grows the list for a while and then shrinks it, by every kind of edit.
fn edit_both(
    list: &mut List,
    model: &mut Vec<Vec<u8>>,
    limit: Limit,
    is_growing: bool,
    rng: &mut SmallRng,
) {
    let (text, end) = (random_text(rng), if rng.random() { End::Front } else { End::Back });
    let (element, position) = (Element::new(&text), rng.random_range(0..=model.len()));
    match rng.random_range(if is_growing { 0..12 } else { 8..14 }) {
        0..6 => {
            list.push(end, element, limit);
            model.insert(end.pick(0, model.len()), text);
        }
        6..9 => {
            list.insert(position, element, limit);
            model.insert(position, text);
        }
        9 if position < model.len() => {
            list.set(position, element, limit);
            model[position] = text;
        }
        10 => {
            let count_max = if is_growing { 1 } else { rng.random_range(1..20) };
            let mut found: Vec<_> = (0..model.len()).filter(|at| model[*at] == text).collect();
            found.drain(end.pick(
                count_max.min(found.len())..found.len(),
                0..found.len().saturating_sub(count_max),
            ));
            assert_eq!(list.remove_equal(end, element, count_max, limit), found.len());
            found.iter().rev().for_each(|at| _ = model.remove(*at));
        }
        _ => {
            let count = rng.random_range(0..5).min(model.len());
            list.remove(end, count, limit);
            model.drain(end.pick(0..count, model.len() - count..model.len()));
        }
    }
}

#[test]
fn random_edits_agree_with_a_vector() {
    let mut rng = SmallRng::seed_from_u64(1);
    let (mut list, mut model) = (List::default(), Vec::new());
    // The setting changes under a list that was built with the one before.
    for setting in [-2, 1, 3, -5, 0, 16, -1, -5, 1000] {
        for step in 0..900 {
            edit_both(&mut list, &mut model, Limit::new(setting), step % 600 < 300, &mut rng);
            let expected = |range: Range<usize>| model[range].iter().map(|text| Element::new(text));
            assert_eq!(list.len(), model.len());
            assert_eq!(list.peek(End::Front), expected(0..model.len()).next());
            assert_eq!(list.peek(End::Back), expected(0..model.len()).next_back());
            let start = rng.random_range(0..=model.len());
            let range = start..rng.random_range(start..=model.len());
            assert!(list.range(range.clone()).eq(expected(range.clone())));
            assert!(list.range(range.clone()).rev().eq(expected(range).rev()));
        }
    }
}

#[test]
fn integers_keep_their_text_at_every_width() {
    for integer in (0..64).flat_map(|bit| [i64::MAX >> bit, i64::MIN >> bit]) {
        for text in [integer.saturating_sub(1), integer, integer.saturating_add(1)]
            .map(|near| near.to_string())
        {
            let mut list = List::default();
            list.push(End::Back, Element::new(text.as_bytes()), Limit::new(-2));
            assert_eq!(
                list.peek(End::Back).unwrap().text(&mut itoa::Buffer::new()),
                text.as_bytes()
            );
        }
    }
}

#[test]
fn memory_follows_the_contents() {
    let (mut list, limit) = (List::default(), Limit::new(-2));
    for index in 0..50_000 {
        let text = if index % 100 == 0 { b"sixteen bytes: a" } else { b"sixteen bytes: b" };
        list.push(End::Front, Element::new(text), limit);
        assert!(index != 2 || list.heap_size() == 64);
    }
    assert!(list.heap_size() < 50_000 * 35 / 2);
    list.remove_equal(End::Back, Element::new(b"sixteen bytes: b"), usize::MAX, limit);
    assert!(list.heap_size() < 500 * 35);
    list.remove(End::Back, 497, limit);
    assert_eq!((list.encoding(), list.heap_size()), ("listpack", 64));
}
