//! The types of value that a key can hold.

use crate::types::{self, Data};

/// A type that a key can hold.
pub trait Stored: Data {
    /// What TYPE replies.
    const TYPE_NAME: &'static str;

    fn of(value: &Value) -> Option<&Self>;
    fn of_mut(value: &mut Value) -> Option<&mut Self>;
    fn into_value(self) -> Value;

    /// Its bytes or members, for the types whose sizes INFO tallies.
    fn item_count(&self) -> Option<usize> {
        None
    }
}

macro_rules! values {
    ($($variant:ident($held:ty) = $name:literal $(sized by $len:ident)?,)+) => {
        #[derive(Clone)]
        pub enum Value {
            $($variant($held),)+
        }

        impl Value {
            pub fn type_name(&self) -> &'static str {
                match self {
                    $(Self::$variant(_) => $name,)+
                }
            }
        }

        $(impl Stored for types::$variant {
            const TYPE_NAME: &'static str = $name;

            #[inline]
            fn of(value: &Value) -> Option<&Self> {
                if let Value::$variant(data) = value { Some(data) } else { None }
            }

            #[inline]
            fn of_mut(value: &mut Value) -> Option<&mut Self> {
                if let Value::$variant(data) = value { Some(data) } else { None }
            }

            #[inline]
            fn into_value(self) -> Value {
                Value::$variant(self.into())
            }

            $(#[inline]
            fn item_count(&self) -> Option<usize> {
                Some(self.$len())
            })?
        })+

        delegate! { [$($variant)+] heap_size(&self) -> usize }
        delegate! { [$($variant)+] encoding(&self) -> &'static str }
        delegate! { [$($variant)+] is_spent(&self) -> bool }
        delegate! { [$($variant)+] next_field_deadline(&self) -> Option<i64> }

        impl Value {
            #[inline]
            pub fn prefetch(&self, member: Option<&[u8]>, step: u8) -> bool {
                match self {
                    $(Self::$variant(data) => data.prefetch(member, step),)+
                }
            }

            pub fn expire_fields(&mut self, now_ms: i64, count_max: usize, removed: &mut dyn FnMut(&[u8])) {
                match self {
                    $(Self::$variant(data) => data.expire_fields(now_ms, count_max, removed),)+
                }
            }
        }
    };
}

/// Passes a method of [`Data`] on to whichever type is held.
macro_rules! delegate {
    ([$($variant:ident)+] $method:ident(&self) -> $output:ty) => {
        impl Value {
            #[inline]
            pub fn $method(&self) -> $output {
                match self {
                    $(Self::$variant(data) => data.$method(),)+
                }
            }
        }
    };
}

values! {
    Text(types::Text) = "string" sized by len,
    Bloom(Box<types::Bloom>) = "MBbloom--",
    Hash(types::Hash) = "hash" sized by len,
    List(types::List) = "list" sized by len,
    Set(types::Set) = "set" sized by len,
    SortedSet(types::SortedSet) = "zset" sized by len,
    Stream(Box<types::Stream>) = "stream",
}

// A value lies inside its entry, and with a key of up to 18 bytes should fit a 48-byte block.
// Larger types are held in a `Box`.
const _: () = assert!(size_of::<Value>() <= 24 && align_of::<Value>() <= 8);
