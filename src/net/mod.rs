//! Sockets. This layer moves bytes and knows no command.

mod listener;
mod poller;
mod socket;

pub use listener::{Accepted, Listener};
pub use poller::{Poller, Token};
pub use socket::{Received, Socket};
