//! The runtime, tested through running services: the example's, and fixtures made from records.

mod audience;
mod cli;
mod code_mode;
mod contract;
mod crash;
mod discovery;
mod example;
mod files;
mod fleet;
mod gateway;
mod hosted;
mod http;
mod inputs;
mod lifecycle;
mod manual;
mod plans;
mod pressure;
mod release;
mod rules;
mod server;
mod state;
mod support;
mod tenants;
mod wire;
