use std::{env, path::Path, process::Command};

/// `linux_design` guards the keeper and the marks. Without it, trees are sessions under `guard.sh`, as on macOS.
fn main() {
    println!("cargo::rustc-check-cfg=cfg(freestanding, linux_design)");
    if env::var("CARGO_CFG_TARGET_OS").as_deref() == Ok("linux") && env::var_os("CARGO_FEATURE_MACOS_DESIGN").is_none()
    {
        println!("cargo::rustc-cfg=linux_design");
        build_keeper();
    }
}

/// Compiles the program that `src/process/keeper.rs` embeds. Cargo cannot yet make a library depend on a binary.
fn build_keeper() {
    println!("cargo::rerun-if-changed=keeper");
    let variable = |name| env::var(name).expect("cargo sets this");
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args(["keeper/main.rs", "--edition=2024", "--target", &variable("TARGET")]);
    rustc.args(["--cfg=freestanding", "-Copt-level=s", "-Clto", "-Cpanic=abort", "-Cstrip=symbols"]);
    rustc.args(["-Crelocation-model=static", "-Clink-args=-nostdlib -static"]);
    // For musl, rustc would add start-up files of its own.
    rustc.args(variable("TARGET").ends_with("musl").then_some("-Clink-self-contained=no"));
    // `scripts/keeper-path.mjs` finds it here.
    rustc.arg("-o").arg(Path::new(&variable("OUT_DIR")).join("keeper"));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    assert!(rustc.status().expect("rustc runs").success(), "the keeper did not compile");
}
