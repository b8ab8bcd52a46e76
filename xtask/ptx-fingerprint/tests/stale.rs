//! Which changes to a checkout make its PTX out of date, and that the benchmark's build sees them.

use ptx_fingerprint::committed;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;
use walkdir::WalkDir;

const BUTTERFLY: &str = "gpu-kernels/src/butterfly.rs";

fn ours() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn files_under(path: &Path) -> impl Iterator<Item = PathBuf> {
    WalkDir::new(path).into_iter().map(|entry| entry.unwrap().into_path()).filter(|p| p.is_file())
}

/// A copy of our kernels' sources, with PTX that is up to date.
struct Checkout(TempDir);

impl Checkout {
    fn new() -> Self {
        let copy = Self(TempDir::new().unwrap());
        let paths = committed(&ours()).into_iter().flat_map(|ptx| ptx.sources.paths);
        for file in paths.flat_map(|path| Vec::from_iter(files_under(&path))) {
            copy.write(file.strip_prefix(ours()).unwrap(), fs::read(&file).unwrap());
        }
        copy.build_ptx();
        copy
    }

    fn write(&self, file: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let file = self.0.path().join(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, contents).unwrap();
    }

    fn edit(&self, file: &str) {
        self.write(file, fs::read_to_string(self.0.path().join(file)).unwrap() + "// Edited.\n");
    }

    fn build_ptx(&self) {
        for ptx in committed(self.0.path()) {
            fs::write(ptx.file, ptx.sources.header().unwrap() + ".target sm_75\n").unwrap();
        }
    }

    /// Whether the library's PTX is current, and that of the benchmark's peers.
    fn current(&self) -> [bool; 2] {
        committed(self.0.path()).map(|ptx| ptx.is_current().unwrap())
    }
}

#[test]
fn an_edit_dates_the_ptx_that_is_compiled_from_that_file() {
    for (file, current) in [
        (BUTTERFLY, [false, true]),
        ("gpu-kernels/Cargo.toml", [false, true]),
        ("gpu-kernels/src/divisor.rs", [false, false]),
        ("host/bench/kernels/src/lib.rs", [true, false]),
        ("gpu-std/src/lib.rs", [false, false]),
        ("gpu-std/macros/src/lib.rs", [false, false]),
        ("gpu-std/src/sim/mod.rs", [true, true]),
        ("rust-toolchain.toml", [false, false]),
    ] {
        let checkout = Checkout::new();
        checkout.edit(file);
        assert_eq!(checkout.current(), current, "{file}");
    }
}

#[test]
fn neither_the_folder_nor_line_ends_nor_an_editors_files_count() {
    let checkout = Checkout::new();
    let headers = |folder: &Path| committed(folder).map(|ptx| ptx.sources.header().unwrap());
    assert_eq!(headers(checkout.0.path()), headers(&ours()));
    for file in files_under(checkout.0.path()) {
        let text = fs::read_to_string(&file).unwrap();
        fs::write(file, Vec::from_iter(text.lines()).join("\r\n") + "\r\n").unwrap();
    }
    for name in [".#butterfly.rs", "._butterfly.rs", "butterfly.rs~", "butterfly.rs.orig"] {
        checkout.write(format!("gpu-kernels/src/{name}"), b"\xff");
    }
    assert_eq!(checkout.current(), [true, true]);
}

/// The benchmark takes long to compile, so its build script is given a program that only prints the verdict.
#[test]
fn the_benchmarks_build_script_follows_each_edit() {
    let checkout = Checkout::new();
    for file in ["host/bench/build.rs", "Cargo.lock"] {
        let name = Path::new(file).file_name().unwrap();
        checkout.write(Path::new("host/bench").join(name), fs::read(ours().join(file)).unwrap());
    }
    let manifest = format!(
        "package = {{ name = 'verdict', edition = '2024' }}\n\
         workspace = {{}}\n\
         build-dependencies.ptx-fingerprint.path = {:?}",
        env!("CARGO_MANIFEST_DIR")
    );
    checkout.write("host/bench/Cargo.toml", manifest);
    let program = r#"fn main() { print!("{}", option_env!("PTXFFT_STALE_PTX").unwrap_or("")) }"#;
    checkout.write("host/bench/src/main.rs", program);
    let at = |path| checkout.0.path().join(path);
    let verdict = || {
        let output = Command::new(env!("CARGO"))
            .args(["run", "--offline", "--manifest-path"])
            .arg(at("host/bench/Cargo.toml"))
            .envs(["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"].map(|name| (name, at("target"))))
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };

    assert_eq!(verdict(), "");
    checkout.edit(BUTTERFLY);
    assert_eq!(verdict(), "gpu-kernels/kernels.ptx is out of date: run `cargo xtask build-ptx`");
    checkout.build_ptx();
    assert_eq!(verdict(), "");
    // As under `cargo vendor`.
    checkout.edit(BUTTERFLY);
    fs::remove_dir_all(at("gpu-std")).unwrap();
    assert_eq!(verdict(), "");
}
