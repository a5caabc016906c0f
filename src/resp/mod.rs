//! The wire protocol: requests in, replies out.

mod encode;
mod error;
mod inbox;
mod reply;
mod request;

pub use error::{Error, Result};
pub use inbox::{Inbox, Limits, Request, WordList};
pub use reply::{Mark, Protocol, Reply};
pub use request::{OwnedRequest, Word, Words, encode_request, encode_request_from};
