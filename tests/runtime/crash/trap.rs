//! In the server's process: stops one call dead at a point of its path, for the test to kill it.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use tracing::field::Field;
use tracing::{Event, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::layer::Context;
use tracing_subscriber::prelude::*;

/// Holds `N MESSAGE`: the trap springs when that message is logged for the Nth time.
pub const VARIABLE: &str = "OPGEN_TEST_TRAP";
/// If it names a file, the trap stops the whole process with SIGSTOP. The call goes on after SIGCONT,
/// once that file exists.
pub const FREEZES: &str = "OPGEN_TEST_TRAP_FREEZES";
pub const SPRUNG: &str = "the trap has sprung";

struct Trap {
    message: String,
    left: AtomicU32,
}

pub fn set() {
    let Ok(setting) = std::env::var(VARIABLE) else {
        return;
    };
    let (count, message) = setting.split_once(' ').unwrap();
    let trap = Trap {
        message: message.to_owned(),
        left: AtomicU32::new(count.parse().unwrap()),
    };
    let ours =
        filter_fn(|it| it.target().starts_with("opgen") || it.target().starts_with("runtime"));
    tracing_subscriber::registry().with(ours).with(trap).init();
}

impl<S: Subscriber> Layer<S> for Trap {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut reached = false;
        event.record(&mut |field: &Field, value: &dyn std::fmt::Debug| {
            reached |= field.name() == "message" && format!("{value:?}") == self.message;
        });
        if reached && self.left.fetch_sub(1, SeqCst) == 1 {
            eprintln!("{SPRUNG}");
            if let Some(thawed) = std::env::var_os(FREEZES) {
                let stop = format!("kill -s STOP {}", std::process::id());
                std::process::Command::new("sh")
                    .args(["-c", &stop])
                    .status()
                    .unwrap();
                // The signal goes to another thread, which stops this one only when it next runs.
                while !std::path::Path::new(&thawed).exists() {
                    std::thread::sleep(std::time::Duration::from_millis(10));
                }
                return;
            }
            loop {
                std::thread::park();
            }
        }
    }
}
