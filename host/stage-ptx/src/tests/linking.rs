//! Modules of whole kernels.

use crate::{Error, Module, check_stands_alone, parameter_sizes};

const CRATE: &str = "\
.version 6.3\n.target sm_75\n.address_size 64
.extern .func  (.param .b32 func_retval0) vprintf\n(\n\t.param .b64 text\n)\n;
.func  (.param .b32 func_retval0) walk\n(\n\t.param .b32 walk_param_0\n)\n;
.global .u64 methods[1] = {walk};
.global .u64 outer[1] = {generic(methods)};
.global .b8 weights[4];
.shared .align 16 .b8 tile[64];
.func  (.param .b32 func_retval0) walk(\n\t.param .b32 walk_param_0\n)
{\n\tmov.b64 %rd1, outer; mov.u32 %r1, %shared; call vprintf;\n}
.visible .entry dispatch(\n\t.param .u64 .ptr .align 1 a,\n\t.param .align 4 .b8 b[12]\n)
{\n\tmov.b64 %rd1, methods;\n}
.visible .entry gate()\n{\n\tld %re32_slot0, [weights];\n}
.visible .entry tiled()\n{\n\tmov.u32 %r1, tile; mov.u32 %r2, %shared;\n}
";

#[test]
fn a_kernel_reaches_only_what_it_names() {
    let module = Module::parse(CRATE).unwrap();
    let reached = |entry| {
        module
            .reached(&[module.entry(entry).unwrap()])
            .iter()
            .map(|item| item.name)
            .collect::<Vec<_>>()
    };
    assert_eq!(reached("tiled"), ["tile"]);
    assert_eq!(reached("dispatch"), ["walk", "methods", "outer", "vprintf"]);
}

#[test]
fn each_name_is_declared_before_its_use() {
    let ptx = Module::parse(CRATE).unwrap().loadable();
    let order = ["walk_param_0\n);", ") vprintf", "methods[1]", "outer[1]", "%r1, shared_memory"];
    assert!(order.map(|text| ptx.find(text).expect(text)).is_sorted(), "{ptx}");
}

#[test]
fn a_stage_cannot_stand_alone() {
    let ptx = Module::parse(CRATE).unwrap().loadable();
    assert_eq!(check_stands_alone(&ptx, "tiled"), Ok(()));
    let (stage, feature) = ("gate".into(), "%re32_slot0".into());
    assert_eq!(check_stands_alone(&ptx, "gate"), Err(Error::NeedsFusing { stage, feature }));
}

#[test]
fn a_loadable_file_hides_its_stages_from_the_driver_alone() {
    let module = Module::parse(CRATE).unwrap();
    let ptx = module.loadable();
    let (seen, hidden) = ptx.split_once("/*").unwrap();
    assert!(!seen.contains("gate") && !seen.contains("%shared") && hidden.ends_with("*/\n"));
    let again = Module::parse(&ptx).unwrap();
    assert_eq!(again.entry("gate").unwrap().text, module.entry("gate").unwrap().text);
    assert_eq!(again.loadable().len(), ptx.len());
}

#[test]
fn parameters_are_read_in_any_layout() {
    assert_eq!(parameter_sizes(CRATE, "dispatch").unwrap(), [8, 12]);
    let ptx = ".entry add2(.param .f64 x) {}\n.entry bare .maxntid 32 { call f, (a); }\n\
               .visible .entry add (.param .f32 x, // one, (two)\n .param .u8 y, .param .f16 z)\n{}";
    assert_eq!(parameter_sizes(ptx, "add").unwrap(), [4, 1, 2]);
    assert_eq!(parameter_sizes(ptx, "bare").unwrap(), []);
    assert_eq!(parameter_sizes(ptx, "ad"), Err(Error::Missing("ad".into())));
}
