//! The runtime, tested through running services: the example's, and fixtures made from records.

mod cli;
mod contract;
mod example;
mod support;
mod wire;
