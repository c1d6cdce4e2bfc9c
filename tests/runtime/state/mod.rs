//! Keys, tasks, approvals, budgets and receipts, judged by how often a real handler ran.

mod admin;
mod approvals;
pub mod backend;
mod budgets;
pub mod customer;
mod illegible;
mod keys;
mod lists;
mod receipts;
mod secrets;
pub mod shop;
mod sqlite;
mod store;
mod tasks;
mod unkeyed;
mod watching;
