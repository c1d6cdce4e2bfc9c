/// A build makes millions of small values, on which the system's allocator spends 40% of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    opgen::run(std::env::args_os())
}
