//! The fuzzers. They are part of the program, since its library is the runtime alone.

mod answer;
mod import;
mod records;
mod rest;

// `tests/fuzz/run` builds the program with libFuzzer's `main`, and names the target.
#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(
    |bytes: &[u8]| match std::env::var("FUZZ_TARGET").as_deref() {
        Ok("answer") => answer::target(bytes),
        Ok("import") => import::target(bytes),
        Ok("rest") => rest::target(bytes),
        _ => records::target(bytes),
    }
);

#[test]
fn each_target_holds_for_its_seeds() {
    records::target(include_bytes!("../cases/records/full.yaml"));
    import::target(include_bytes!("../cases/import/tools.json"));
    for response in include_str!("responses.txt").split("\n---\n") {
        answer::target(response.as_bytes());
    }
    for request in include_str!("requests.txt").split("\n---\n") {
        rest::target(request.as_bytes());
    }
}
