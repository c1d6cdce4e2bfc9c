//! The line on a terminal that says what a long command is waiting for.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use tokio_util::task::AbortOnDropHandle;

use crate::client::{Meter, Transfer};

/// A command that ends sooner shows nothing.
const PATIENCE: Duration = Duration::from_secs(1);
const REFRESH: Duration = Duration::from_millis(200);
const ERASE: &str = "\r\x1b[K";

/// It is on the process's stderr while this lives. It is drawn on the command's one thread, and so
/// never in the middle of other output.
pub(crate) struct Status {
    is_drawn: Arc<AtomicBool>,
    _drawing: AbortOnDropHandle<()>,
}

impl Status {
    pub fn start(meter: Meter) -> Self {
        let (is_drawn, began) = (Arc::new(AtomicBool::new(false)), Instant::now());
        let drawn = Arc::clone(&is_drawn);
        let drawing = tokio::spawn(async move {
            tokio::time::sleep(PATIENCE).await;
            loop {
                let doing = meter.read().map_or("Waiting".to_owned(), moved);
                let line = format!("{ERASE}{doing}, {} s", began.elapsed().as_secs());
                drawn.store(
                    io::stderr().write_all(line.as_bytes()).is_ok(),
                    Ordering::Relaxed,
                );
                tokio::time::sleep(REFRESH).await;
            }
        });
        Self {
            is_drawn,
            _drawing: AbortOnDropHandle::new(drawing),
        }
    }

    /// Makes room for other output.
    pub fn erase(&self) {
        if self.is_drawn.swap(false, Ordering::Relaxed) {
            let _nowhere_to_say_so = io::stderr().write_all(ERASE.as_bytes());
        }
    }
}

impl Drop for Status {
    fn drop(&mut self) {
        self.erase();
    }
}

fn moved(
    Transfer {
        is_upload,
        done,
        total,
    }: Transfer,
) -> String {
    let (unit, size) = match total.unwrap_or(done) >> 20 {
        0 => ("KiB", 1 << 10),
        _ => ("MiB", 1 << 20),
    };
    let amount = |bytes: u64| format!("{:.1}", bytes as f64 / f64::from(size));
    let verb = if is_upload { "Sent" } else { "Received" };
    let total = total
        .map(|it| format!(" of {}", amount(it)))
        .unwrap_or_default();
    format!("{verb} {}{total} {unit}", amount(done))
}
