//! Why a user's rules cannot be applied, in Redis's words.

use std::fmt;

use crate::{resp::Error, text::Quoted};

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Flaw {
    #[error("Syntax error")]
    Syntax,
    #[error("Unknown command or category name in ACL")]
    UnknownName,
    #[error("Allowing first-arg of a subcommand is not supported")]
    ArgumentOfSubcommand,
    #[error(
        "Adding a pattern after the * pattern (or the 'allkeys' flag) is not valid and does not have any effect. \
         Try 'resetkeys' to start with an empty list of patterns"
    )]
    AfterAllKeys,
    #[error(
        "Adding a pattern after the * pattern (or the 'allchannels' flag) is not valid and does not have any effect. \
         Try 'resetchannels' to start with an empty list of channels"
    )]
    AfterAllChannels,
    #[error("The password you are trying to remove from the user does not exist")]
    NoSuchPassword,
    #[error(
        "The password hash must be exactly 64 characters and contain only lowercase hexadecimal characters"
    )]
    MalformedHash,
    #[error("Unmatched parenthesis in acl selector")]
    OpenSelector,
}

pub struct RuleError {
    /// Which of the rules it is, from 1.
    pub number: usize,
    pub rule: Vec<u8>,
    pub flaw: Flaw,
}

impl RuleError {
    /// For the client that sent the rule.
    pub fn reply(&self) -> Error {
        let flaw = self.flaw.to_string();
        let flaw = flaw.as_bytes();
        Error::joined(&match self.flaw {
            Flaw::OpenSelector => [b"ERR ", flaw, b" starting at '", &self.rule, b"'."],
            _ => [b"ERR Error in ACL SETUSER modifier ", b"'", &self.rule, b"': ", flaw],
        })
    }
}

/// For logs. Any rule but one that names a command could be a mistyped password, and is left out.
impl fmt::Display for RuleError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.flaw == Flaw::UnknownName {
            write!(out, "Error in applying operation {}: ", Quoted(&self.rule))?;
        }
        write!(out, "{} (rule {} after the name)", self.flaw, self.number)
    }
}
