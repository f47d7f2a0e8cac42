//! Compiles the drop: montgen.c, and the target's assembly.

use std::{env, fs};

fn main() {
    let architecture = env::var("CARGO_CFG_TARGET_ARCH").expect("cargo sets it");
    let target = match architecture.as_str() {
        "x86" => "i386",
        "arm" => "armv7",
        other => other,
    };
    // On an architecture without kernels, the library runs on portable C.
    let kernels = fs::read_dir(format!("drop/{target}")).into_iter().flatten();
    let mut sources: Vec<_> = kernels.map(|entry| entry.unwrap().path()).collect();
    sources.sort();

    cc::Build::new()
        .opt_level(2)
        .file("drop/montgen.c")
        .files(sources)
        .compile("montgen");
    println!("cargo:rerun-if-changed=drop");
}
