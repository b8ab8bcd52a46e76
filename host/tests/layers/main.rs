//! The library's structure: imports point down its layers with no cycle between files, no folder is
//! crowded, and each type's methods are in its own file.

mod modules;
mod rules;

use modules::Sources;
use rules::faults;
use std::fs;
use std::path::Path;

/// Adds the Rust files under a folder, whose path from `root` is empty or ends in a slash.
fn read(root: &Path, folder: &str, sources: &mut Sources) {
    for entry in fs::read_dir(root.join(folder)).unwrap().map(Result::unwrap) {
        let name = format!("{folder}{}", entry.file_name().display());
        if entry.path().is_dir() {
            read(root, &(name + "/"), sources);
        } else if name.ends_with(".rs") {
            sources.insert(name, fs::read_to_string(entry.path()).unwrap());
        }
    }
}

#[test]
fn the_library_keeps_to_its_layers() {
    let mut sources = Sources::new();
    read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("library/src"), "", &mut sources);
    let faults = faults(&sources);
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

/// The faults of a tiny library that has none, once these lines are added to its files.
fn planted(lines: &[(&str, &str)]) -> Vec<String> {
    let sound = [
        ("lib.rs", "mod planner; mod program; mod runtime; pub use {program::Error, runtime::*};"),
        ("runtime/mod.rs", "mod device; pub mod plan; pub use {device::Device, plan::Plan};"),
        ("runtime/device.rs", "use crate::Error; pub struct Device; impl Device {}"),
        ("runtime/plan.rs", "use crate::{Device, planner}; pub struct Plan; pub fn plan() {}"),
        ("planner/mod.rs", "mod emit; mod kernel;"),
        ("planner/emit/mod.rs", "pub fn emit(_: super::kernel::Kernel) {}"),
        ("planner/kernel/mod.rs", "pub struct Kernel;"),
        ("program/mod.rs", "pub enum Error {}"),
    ];
    let mut sources = Sources::new();
    for &(file, line) in sound.iter().chain(lines) {
        sources.entry(file.into()).or_default().push_str(line);
    }
    faults(&sources)
}

#[test]
fn tests_traits_re_exports_and_other_crates_break_no_rule() {
    let lines = [
        ("program/mod.rs", "#[cfg(test)] mod tests { use crate::Plan; }"),
        (
            "program/mod.rs",
            "use other::Device; fn open(plan: Device) { other::runtime::Plan(plan) }",
        ),
        ("planner/mod.rs", "pub use crate::Plan;"),
        ("runtime/plan.rs", "impl Clone for Device {}"),
    ];
    assert_eq!(planted(&lines), [""; 0]);
}

#[test]
fn an_import_that_goes_up_is_found_however_it_is_spelled() {
    for line in [
        "use crate::Plan;",
        "use crate::{runtime::{plan::{Plan as Other}}};",
        "fn f() { use crate::{Plan}; }",
        "fn f(_: Option<super::super::Plan>) {}",
        "use crate::runtime::plan::{self}; fn f() { plan::plan() }",
        "use crate::runtime::plan::*; fn f() { plan() }",
        "pub use crate::Plan; fn f(_: Plan) {}",
        "fn f() { assert!(crate::Plan::new().is_ok()) }",
        "mod inner { type Alias = crate::runtime::Plan; }",
    ] {
        let faults = planted(&[("planner/kernel/mod.rs", line)]);
        let names_both = |fault: &String| {
            fault.starts_with("planner/kernel/mod.rs imports `")
                && fault.contains("` from runtime/plan.rs")
        };
        assert!(matches!(&faults[..], [fault] if names_both(fault)), "{line}: {faults:?}");
    }
}

#[test]
fn the_planner_has_layers_of_its_own() {
    let faults = planted(&[("planner/kernel/mod.rs", "use super::emit::emit;")]);
    let up = "planner/kernel/mod.rs imports `super::emit::emit` from planner/emit/mod.rs, which is above it";
    assert_eq!(faults[0], up);
}

#[test]
fn a_cycle_is_found_through_the_exports_of_the_root() {
    assert_eq!(
        planted(&[("runtime/device.rs", "use crate::Plan;")]),
        [
            "these files import each other: runtime/device.rs -> runtime/plan.rs -> runtime/device.rs"
        ]
    );
}

#[test]
fn a_crowded_folder_and_a_file_in_no_layer_are_found() {
    let names: Vec<_> = (0..15).map(|number| format!("program/file{number}.rs")).collect();
    let files: Vec<_> = names.iter().map(|name| (name.as_str(), "")).collect();
    assert_eq!(planted(&files[1..]), [""; 0]);
    assert_eq!(planted(&files), ["program/ has 16 loose files, and the limit is 15"]);
    assert_eq!(planted(&[("loose.rs", "")]), ["loose.rs is in no layer"]);
}

#[test]
fn methods_in_another_file_than_their_type_are_found() {
    assert_eq!(
        planted(&[("runtime/plan.rs", "impl Device {}")]),
        ["runtime/plan.rs has an `impl Device`, which belongs in runtime/device.rs"]
    );
}
