//! What a handler has beyond its input: recovery, steps, jobs, and the policy's last word.

mod admission;
mod alone;
mod deeds;
mod fence;
mod jobs;
mod recovery;
pub mod stall;
mod steps;
