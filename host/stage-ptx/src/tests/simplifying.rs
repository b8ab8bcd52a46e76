//! What the simplifier takes out, and what it must leave.

use super::{alone, fused};

#[test]
fn a_branch_on_a_constant_leaves_one_arm_and_no_label() {
    let stage = |wanted| {
        format!(
            "ld.param.b64 %rd1, [gate_param_0]; {{ .reg .b32 tmp; mov.b64 {{tmp, %r1}}, %rd1; }}
             setp.eq.b32 %p1, %r1, {wanted}; @%p1 bra $yes; bra.uni $no;
             $yes: add.s32 %r2, %r1, 5; bra.uni $end;
             $no: shl.b32 %r2, %r1, 4;
             $end: add.s32 %r3, %r2, -1; st [a], %r3; ret;"
        )
    };
    assert_eq!(alone(&stage(2)), "mov.b32 %r0, 0x6; st [a], %r0;");
    assert_eq!(alone(&stage(3)), "mov.b32 %r0, 0x1f; st [a], %r0;");
}

#[test]
fn stages_share_an_address_and_pass_a_value_without_a_move() {
    let address = "mov.b64 %rd1, %index; shl.b64 %rd2, %rd1, 3;";
    let load = format!("{address} ld %r1, [%rd2]; mov.b32 %re32_slot0, %r1;");
    let store = format!("{address} mov.b32 %r1, %re32_slot0; st [%rd2], %r1;");
    let kernel = fused(&[(&load, 0), (&store, 0)]).unwrap();
    assert_eq!(kernel, "shl.b64 %rd0, %rd1, 0x3; ld %r0, [%rd0]; st [%rd0], %r0;");
}

#[test]
fn what_may_differ_from_one_time_to_the_next_is_repeated() {
    for reading in ["mov.u32 R, %clock;", "ld.global.b32 R, [a];", "addc.u32 R, 1, 2;"] {
        let [first, second] = ["%r0", "%r1"].map(|register| reading.replace('R', register));
        let stage = format!("{first} {second} st [b], {{%r0, %r1}};");
        assert_eq!(alone(&stage), stage);
    }
}

#[test]
fn floats_octal_numbers_and_guarded_instructions_are_left_to_the_driver() {
    for stage in [
        "add.f32 %r0, 0f3F800000, 0f3F800000; st [a], %r0;",
        "add.s32 %r0, 010, 1; st [a], %r0;",
        "mov.b32 %r0, 0x1; @%p0 mov.b32 %r0, 2; st [a], %r0;",
    ] {
        assert_eq!(alone(stage), stage);
    }
}

#[test]
fn a_loop_does_not_keep_its_first_value() {
    let stage = "mov.b32 %r0, 0x0; $L0: .pragma \"nounroll\"; add.s32 %r0, %r0, 0x1; \
                 setp.lt.u32 %p0, %r0, 0x4; @%p0 bra.uni $L0;";
    assert_eq!(alone(stage), stage);
}

#[test]
fn a_shift_by_a_great_constant_still_empties_16_bits() {
    let stage = "mov.b32 %r0, 65536; shr.u16 %rs0, %rs1, %r0; st [a], %rs0;";
    assert_eq!(alone(stage), "shr.u16 %rs0, %rs1, 0x40; st [a], %rs0;");
}

#[test]
fn what_involves_other_threads_is_neither_dropped_merged_nor_moved() {
    for instruction in [
        "shfl.sync.down.b32 %r1|%p0, %r0, 1, 31, -1;",
        "vote.sync.ballot.b32 %r1, !%p0, -1;",
        "match.all.sync.b32 %r1|%p0, %r0, -1;",
        "activemask.b32 %r1;",
        "bar.warp.sync %r0;",
        "bar.red.popc.u32 %r1, 0, %p0;",
        "atom.relaxed.gpu.global.add.u32 %r1, [a], %r0;",
        "red.shared.add.u32 [%r0], 1;",
        "fence.acq_rel.gpu;",
        "membar.gl;",
        "cvta.shared.u64 %rd0, tile;",
        "mov.u32 %r1, %laneid;",
        "mov.u32 %r1, %tid.y;",
        "mov.u32 %r1, %nctaid.x;",
    ] {
        let stage = format!("mov.b32 %r0, 0x5; {instruction} st [b], %r0; {instruction}");
        assert_eq!(alone(&stage), stage);
    }
}

#[test]
fn both_results_of_a_shuffle_replace_what_was_known() {
    let stage = "mov.b32 %r0, 0x1; setp.eq.u32 %p0, %r1, 0x0; shfl.sync.up.b32 %r0|%p0, %r0, 1, 0, -1; \
                 setp.eq.u32 %p1, %r1, 0x0; add.s32 %r2, %r0, 0x1; @%p1 st [a], %r2;";
    assert_eq!(alone(stage), stage);
}
