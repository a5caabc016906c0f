//! Builds a hash from all of its fields at once, as loading does.

use smallvec::SmallVec;

use super::{Field, Form, Hash, Limits, large::Large, small::Small};
use crate::types::Packed;

const BATCH_LEN: usize = 32;

impl Hash {
    /// `None` if a name occurs twice.
    pub fn from_fields<'a>(
        fields: impl ExactSizeIterator<Item = Field<'a>> + Clone,
        limits: Limits,
    ) -> Option<Self> {
        let fits = |field: Field| field.name.len().max(field.value.len()) <= limits.word_len_max;
        let size = || fields.clone().map(|field| field.name.len() + field.value.len()).sum();
        if fields.len() > limits.field_count_max
            || !fields.clone().all(fits)
            || !Packed::default().has_room_for(size())
        {
            return Self::large_from(fields);
        }
        if fields.clone().all(|field| field.deadline_ms.is_none()) {
            let items: SmallVec<[_; 64]> = fields.flat_map(|it| [it.name, it.value]).collect();
            return Packed::with_distinct(&items, 2).map(|packed| Self(Form::Plain(Small(packed))));
        }
        let mut fields: Vec<_> =
            fields.map(|field| (field, field.deadline_ms.map(i64::to_le_bytes))).collect();
        fields.sort_by_key(|(field, _)| field.deadline_ms.unwrap_or(i64::MAX));
        let items = fields.iter().flat_map(|(field, deadline)| {
            [field.name, field.value, deadline.as_slice().as_flattened()]
        });
        let packed = Packed::with_distinct(&items.collect::<Vec<_>>(), 3)?;
        Some(Self(Form::Timed(Small(packed))))
    }

    fn large_from<'a>(
        mut fields: impl ExactSizeIterator<Item = Field<'a>> + Clone,
    ) -> Option<Self> {
        let mut large = Large::with_capacity(fields.len());
        while fields.len() > 0 {
            for field in fields.clone().take(BATCH_LEN) {
                large.table.prefetch_bucket(large.table.hash(field.name));
            }
            for field in fields.by_ref().take(BATCH_LEN) {
                large.set(field.name, field.value, field.deadline_ms.into()).then_some(())?;
            }
        }
        Some(Self(Form::Large(Box::new(large))))
    }
}
