//! The steps of a call that keeps state, and the work that goes on between calls.
//!
//! Such a call is a run. [`admit`] replays or begins one, [`gate`] judges its approval and its
//! price, [`attempt`] runs its handler, and [`ending`] records what came of it.
//! Where that is unknown, [`recovery`] asks the application, and [`settle`] takes the operator's word.

mod access;
mod admit;
mod attempt;
mod cancel;
pub(crate) mod code_mode;
mod ending;
mod events;
mod gate;
mod holder;
mod leases;
mod pages;
mod process;
mod receipt;
mod recovery;
mod renames;
pub(crate) mod review;
mod settle;
mod shares;
mod shown;
pub(crate) mod steps;
mod task;
#[cfg_attr(not(feature = "temporal"), path = "no_temporal.rs")]
mod temporal;
#[cfg_attr(not(feature = "webhooks"), path = "no_webhook.rs")]
mod webhook;
mod worker;

pub(crate) use access::{Access, Intent, Subject, no_task};
pub(crate) use admit::{Claim, admit, replay};
pub(crate) use attempt::note_job;
pub(crate) use cancel::cancel;
pub(crate) use ending::{Ending, end};
pub(crate) use pages::Pager;
pub(crate) use process::{Planner, Runs};
pub(crate) use renames::known_id;
pub(crate) use settle::correct;
pub(crate) use shown::view;
pub(crate) use temporal::Temporal;
pub(crate) use webhook::Webhook;
pub(crate) use worker::work;
