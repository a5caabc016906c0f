//! The sorting itself. Each element gets a 64-bit rank that settles most comparisons without a look
//! at its text, and only the part that LIMIT asks for is put in order.

use std::cmp::Ordering;

use super::{options::Options, texts::Texts};
use crate::{commands::prelude::*, text::parse_float};

struct Item {
    rank: u64,
    index: usize,
}

pub fn sort(ctx: &mut Context, elements: &Texts, options: &Options) -> Result<Texts> {
    let looked_up = options.by.map(|pattern| pattern.look_up(ctx, elements));
    let weights = looked_up.as_ref().unwrap_or(elements);
    let mut items = Vec::with_capacity(elements.len());
    for index in 0..elements.len() {
        let weight = weights.get(index);
        let rank = if options.is_alphabetic {
            alphabetic_rank(weight.unwrap_or_default())
        } else {
            numeric_rank(weight)?
        };
        items.push(Item { rank: if options.is_descending { !rank } else { rank }, index });
    }
    let break_tie = |left: usize, right: usize| {
        let by = |texts: &Texts, applies: bool| {
            if applies { texts.get(left).cmp(&texts.get(right)) } else { Ordering::Equal }
        };
        let order = by(weights, options.is_alphabetic)
            .then_with(|| by(elements, !options.is_alphabetic || options.is_unordered));
        if options.is_descending { order.reverse() } else { order }.then(left.cmp(&right))
    };
    let compare = |left: &Item, right: &Item| {
        left.rank.cmp(&right.rank).then_with(|| break_tie(left.index, right.index))
    };

    let window = options.window(items.len());
    for (cut, end) in [(window.end, items.len()), (window.start, window.end)] {
        if 0 < cut && cut < end {
            items[..end].select_nth_unstable_by(cut, compare);
        }
    }
    let (chosen, mut sorted) = (&mut items[window], Texts::default());
    chosen.sort_unstable_by(compare);
    chosen.iter().for_each(|item| sorted.push(elements.get(item.index)));
    Ok(sorted)
}

fn alphabetic_rank(text: &[u8]) -> u64 {
    u64::from_be_bytes(std::array::from_fn(|index| text.get(index).copied().unwrap_or(0)))
}

/// Orders as the numbers do. A missing weight is zero.
fn numeric_rank(text: Option<&[u8]>) -> Result<u64> {
    let number = text.map_or(Some(0.0), parse_float);
    let number =
        number.ok_or(Error::new("ERR One or more scores can't be converted into double"))?;
    Ok(if number < 0.0 { !number.to_bits() } else { number.to_bits() | 1 << 63 })
}
