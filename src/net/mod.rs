//! Sockets. This layer moves bytes and knows no command.

mod dial;
mod io_thread;
mod link;
mod listener;
mod mailbox;
mod poller;
mod socket;
mod tls;

pub use dial::dial;
pub use io_thread::{IoThread, Label, News, Order, Parcel};
pub use link::Link;
pub use listener::{Accepted, Listener};
pub use mailbox::Mailbox;
pub use poller::{Poller, Token};
pub use socket::{Received, Sent, Socket, Stream};
pub use tls::{Tls, TlsClient};
