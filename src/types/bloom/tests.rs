use super::*;

fn reserve(error_rate: f64, capacity: u64, is_scaling: bool) -> Bloom {
    let plan = Plan { capacity, error_rate, expansion: 2, is_scaling };
    Bloom::new(&plan, Filter::zeroed(plan.first_shape().unwrap()).unwrap())
}

fn add(bloom: &mut Bloom, item: &[u8]) {
    while bloom.insert(item).is_none() {
        bloom.grow(Filter::zeroed(bloom.next_shape().unwrap()).unwrap());
    }
}

fn hundred_items() -> Bloom {
    let mut bloom = reserve(0.01, 10, true);
    (0..100).for_each(|item| add(&mut bloom, item.to_string().as_bytes()));
    bloom
}

#[test]
fn it_grows_as_redisbloom_does() {
    let bloom = hundred_items();
    let shapes = bloom.filters().iter().map(Filter::shape);
    let shapes: Vec<_> =
        shapes.map(|shape| (shape.bit_count, shape.hash_count, shape.item_count)).collect();
    assert_eq!(shapes, [(128, 8, 10), (256, 9, 20), (576, 10, 40), (1280, 11, 29)]);
    assert_eq!(bloom.item_count(), 99);
    assert_eq!(reserve(0.001, 100, true).nominal_size(), 296);
}

/// Fills a filter with `count` items, and tries as many others.
fn check_accuracy(mut bloom: Bloom, count: u32) {
    (0..count).for_each(|item| add(&mut bloom, &item.to_le_bytes()));
    assert!((0..count).all(|item| bloom.contains(&item.to_le_bytes())));
    let false_count = (count..2 * count).filter(|item| bloom.contains(&item.to_le_bytes())).count();
    assert!(false_count as f64 <= 1.1 * 0.01 * f64::from(count), "{false_count} of {count}");
}

#[test]
fn a_million_items_are_all_found_and_few_others_are() {
    check_accuracy(reserve(0.01, 1_000_000, false), 1_000_000);
}

#[test]
fn growth_keeps_the_error_rate() {
    check_accuracy(reserve(0.01, 1000, true), 60_000);
}

#[test]
fn a_damaged_header_is_refused_or_gives_a_filter_that_works() {
    let header = hundred_items().header();
    assert!((0..header.len()).all(|len| Header::parse(&header[..len]).is_none()));
    let mut refused_count = 0;
    for bit in 0..8 * header.len() {
        let mut damaged = header.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        let Some(mut bloom) = Header::parse(&damaged).and_then(Header::allocate) else {
            refused_count += 1;
            continue;
        };
        assert_eq!(bloom.header(), damaged);
        assert_eq!(bloom.insert(b"item").is_some(), bloom.contains(b"item"));
    }
    assert!(refused_count > 4 * header.len());
}
