//! Modules of whole kernels.

use crate::{Error, Module, parameter_sizes};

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
fn a_kernel_alone_has_only_what_it_reaches() {
    assert_eq!(
        Module::parse(CRATE).unwrap().stand_alone("tiled").unwrap(),
        ".version 7.8\n.target sm_75\n.address_size 64\n\
         .extern .shared .align 16 .b8 shared_memory[];\n.shared .align 16 .b8 tile[64];\n\n\
         .visible .entry tiled()\n{\n\tmov.u32 %r1, tile; mov.u32 %r2, shared_memory;\n}\n"
    );
}

#[test]
fn each_name_is_declared_before_its_use() {
    let ptx = Module::parse(CRATE).unwrap().stand_alone("dispatch").unwrap();
    let order = ["walk_param_0\n);", ") vprintf", "methods[1]", "outer[1]", "%r1, shared_memory"];
    assert!(order.map(|text| ptx.find(text).expect(text)).is_sorted(), "{ptx}");
    assert!(!ptx.contains("weights") && !ptx.contains("tile"), "{ptx}");
}

#[test]
fn a_stage_or_a_missing_kernel_cannot_stand_alone() {
    let module = Module::parse(CRATE).unwrap();
    assert_eq!(module.stand_alone("tile"), Err(Error::Missing("tile".into())));
    let (stage, register) = ("gate".into(), "%re32_slot0".into());
    assert_eq!(module.stand_alone("gate"), Err(Error::NeedsFusing { stage, register }));
}

#[test]
fn a_loadable_file_hides_its_stages_from_the_driver_alone() {
    let module = Module::parse(CRATE).unwrap();
    let ptx = module.loadable();
    let (seen, hidden) = ptx.split_once("/*").unwrap();
    assert!(!seen.contains("gate") && !seen.contains("%shared") && hidden.ends_with("*/\n"));
    let again = Module::parse(&ptx).unwrap();
    assert_eq!(again.entry("gate").unwrap().text, module.entry("gate").unwrap().text);
    for kernel in ["dispatch", "tiled"] {
        assert_eq!(again.stand_alone(kernel), module.stand_alone(kernel));
    }
}

#[test]
fn parameters_are_read_in_any_layout() {
    let entry = Module::parse(CRATE).unwrap().entry("dispatch").unwrap();
    assert_eq!(entry.parameter_sizes().unwrap(), [8, 12]);
    let ptx = ".entry add2(.param .f64 x) {}\n.entry bare .maxntid 32 { call f, (a); }\n\
               .visible .entry add (.param .f32 x, // one, (two)\n .param .u8 y, .param .f16 z)\n{}";
    assert_eq!(parameter_sizes(ptx, "add").unwrap(), [4, 1, 2]);
    assert_eq!(parameter_sizes(ptx, "bare").unwrap(), []);
    assert_eq!(parameter_sizes(ptx, "ad"), Err(Error::Missing("ad".into())));
}
