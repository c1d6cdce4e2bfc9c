fn main() -> std::process::ExitCode {
    opgen::run(std::env::args_os())
}
