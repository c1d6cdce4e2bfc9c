//! The store: tokens, budgets, runs, approvals, plans and receipts in an SQL database.
//!
//! Only [`sqlite`] and `postgres` know which database that is. The statements elsewhere are ones
//! that the two share.

mod account;
mod approvals;
mod artifacts;
mod assign;
mod backlog;
mod budgets;
mod code_tokens;
mod digest;
mod erase;
mod error;
mod events;
mod former_ids;
mod handle;
mod ledger;
mod lists;
mod open;
mod owner;
mod plans;
#[cfg(feature = "postgres")]
mod postgres;
mod probe;
mod queue;
mod reader;
mod receipts;
mod run;
mod scopes;
mod spending;
mod sql;
mod sqlite;
mod steps;
#[cfg(feature = "temporal")]
mod sweepers;
mod time;
mod tokens;
mod turn;
mod tx;
mod writer;

pub use account::Account;
pub(crate) use approvals::{Approval, ApprovalStatus};
pub(crate) use artifacts::{Kept, Relation, Use};
pub(crate) use assign::Selection;
pub use budgets::Balance;
pub(crate) use code_tokens::CodeToken;
pub(crate) use digest::{hash, hash_sorted, new_id};
pub(crate) use erase::{CREDENTIALS, Rows, TRACES};
pub(crate) use error::Stored;
pub(crate) use events::Event;
pub(crate) use handle::Store;
pub(crate) use ledger::MOST_CREDITS;
pub use ledger::{Entry, EntryKind};
pub(crate) use lists::{Cursor, Filter, Heading, List};
pub(crate) use open::open;
pub(crate) use owner::Owner;
pub(crate) use plans::{Descriptors, Node, Plan, Source};
pub(crate) use probe::Probe;
pub(crate) use reader::Reader;
pub(crate) use receipts::{Receipt, Signer};
pub(crate) use run::{Due, Excuse, Hashes, Recorded, Role, Run};
pub(crate) use sql::IfAbsent;
pub(crate) use time::Time;
pub(crate) use turn::Turn;
pub(crate) use tx::Tx;
