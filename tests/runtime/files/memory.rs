//! The server's peak memory while a large file goes up and comes down.
#![cfg(target_os = "linux")]

use std::fs;

use crate::example::Example;

pub const GIB: u64 = 1 << 30;

/// In mebibytes.
pub fn peak(process: u32) -> u64 {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let peak = status
        .lines()
        .find_map(|it| it.strip_prefix("VmHWM:"))
        .unwrap();
    peak.trim_end_matches("kB").trim().parse::<u64>().unwrap() / 1024
}

pub fn assert_small(process: u32, what: &str) {
    let peak = peak(process);
    println!("{what}: {peak} MiB");
    assert!(peak < 100);
}

#[tokio::test]
#[ignore = "moves 1 GiB each way"]
async fn a_gibibyte_each_way_takes_under_100_mebibytes() {
    let mut example = Example::start();
    let path = example.data_file().with_file_name("large");
    fs::File::create(&path).unwrap().set_len(GIB).unwrap();
    let client = example.as_holder_of(&example.agent).client();
    let artifact = client.upload_file(&path).await.unwrap();
    assert_eq!(artifact.bytes, GIB);
    assert_small(example.id(), "upload");

    example.restart();
    let client = example.as_holder_of(&example.agent).client();
    let mut file = fs::File::create(&path).unwrap();
    client.download(&artifact, &mut file).await.unwrap();
    assert_eq!(file.metadata().unwrap().len(), GIB);
    assert_small(example.id(), "download");
}
