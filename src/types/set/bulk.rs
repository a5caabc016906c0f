//! Builds a set from all of its members at once, as loading does.

use smallvec::SmallVec;

use super::{BATCH_LEN, Form, Limits, Member, Set, integers::Integers, large::Large};
use crate::types::Packed;

impl Set {
    /// A small set keeps their order, even if all are integers. `None` if a member occurs twice.
    pub fn from_members<'a>(
        mut members: impl ExactSizeIterator<Item = &'a [u8]> + Clone,
        limits: Limits,
    ) -> Option<Self> {
        let lens = members.clone().map(<[u8]>::len);
        if members.len() <= limits.member_count_max
            && lens.clone().all(|len| len <= limits.member_len_max)
            && Packed::default().has_room_for(lens.sum())
        {
            let members: SmallVec<[_; 64]> = members.collect();
            return Packed::with_distinct(&members, 1).map(|packed| Self(Form::Packed(packed)));
        }
        let mut large = Large::with_capacity(members.len());
        while members.len() > 0 {
            large.prefetch(members.clone().take(BATCH_LEN));
            members.by_ref().take(BATCH_LEN).all(|member| large.insert(member)).then_some(())?;
        }
        Some(Self(Form::Large(Box::new(large))))
    }

    /// `None` unless each is greater than the one before.
    pub fn from_sorted_integers(values: &[i64], limits: Limits) -> Option<Self> {
        values.is_sorted_by(|a, b| a < b).then(|| {
            if values.len() <= limits.integer_count_max {
                return Self(Form::Integers(Integers::from_sorted(values)));
            }
            let mut large = Large::with_capacity(values.len());
            values.iter().for_each(|value| _ = large.insert(&Member::from(*value)));
            Self(Form::Large(Box::new(large)))
        })
    }
}
