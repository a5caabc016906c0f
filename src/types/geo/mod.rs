//! Places on the earth, kept as the scores of a sorted set.
//!
//! Longitude and latitude are each cut into 2^26 steps, and a score interleaves their bits. The
//! scores with a common prefix then make up one cell of a grid, and lie together in the set.

mod cell;
mod point;
mod search;
mod shape;
#[cfg(test)]
mod tests;

pub use point::Point;
pub use search::{Found, Order, Selection, search};
pub use shape::{Extent, Shape};
