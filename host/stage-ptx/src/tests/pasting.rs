use super::*;

#[test]
fn constants_are_substituted_by_byte_range() {
    for (load, registers, moves) in [
        ("ld.param.b64 %rd0, [gate_param_0];", "%rd0", "mov.b64 %rd0, 0x200000001;"),
        (
            "ld.param.v2.b32 {%r0, %r1}, [gate_param_0+4];",
            "{%r0, %r1}",
            "mov.b32 %r0, 0x2; mov.b32 %r1, 0x3fe;",
        ),
        ("ld.param.b8 %rs0, [gate_param_0+8];", "%rs0", "mov.b16 %rs0, 0xfe;"),
        ("ld.param.s8 %r0, [gate_param_0+8];", "%r0", "mov.b32 %r0, 0xfffffffe;"),
        ("ld.param.b32 %r0, [gate_param_1+4];", "%r0", "ld.param.b32 %r0, [batch+4];"),
    ] {
        let store = format!("st [weights], {registers};");
        assert_eq!(alone(&format!("{load} {store}")), format!("{moves} {store}"));
    }
}

#[test]
fn a_slot_counts_from_that_of_the_call() {
    let (load, store) = ("ld %re32_slot1, [a]; ld %im32_slot1, [b];", "st [c], %im32_slot0;");
    let loads = "ld %r0, [a]; ld %r1, [b];";
    assert_eq!(fused(&[(load, 5), (store, 6)]).unwrap(), format!("{loads} st [c], %r1;"));
    assert_eq!(fused(&[(load, 5), (store, 1)]).unwrap(), format!("{loads} st [c], %r2;"));
}

#[test]
fn listed_slots_may_repeat_but_not_run_out() {
    let ptx = module("st [a], {%integer_slot0, %integer_slot1, %integer_slot2};");
    let (stage, mut body, mut text) = (template(&ptx).unwrap(), Body::default(), String::new());
    body.paste(&stage, Slots::Listed(&[4000, 7, 4000]), &BINDINGS).unwrap();
    let short = body.clone().paste(&stage, Slots::Listed(&[1, 2]), &BINDINGS);
    assert_eq!(short, Err(Error::UnlistedSlot("gate".into())));
    body.write(&mut text, &[]);
    assert!(text.contains("st [a], {%rd0, %rd1, %rd0};"), "{text}");
}

#[test]
fn a_return_leaves_only_its_own_call() {
    let stage = "@!%p1 ret; trap; ret;";
    let both = fused(&[(stage, 0), (stage, 0)]).unwrap();
    assert_eq!(both, "@!%p0 bra $L0; trap; $L0: @!%p1 bra $L1; trap; $L1:");
}

#[test]
fn an_inner_scope_hides_a_name_until_it_ends() {
    let stage =
        "ld %r1, [a]; { .reg .b32 %r1, x; ld %r1, [b]; vadd x, %r1.b0, %tid.x; } st [c], %r1;";
    assert_eq!(alone(stage), "ld %r0, [a]; ld %r1, [b]; vadd %r2, %r1.b0, %tid.x; st [c], %r0;");
}

#[test]
fn each_call_keeps_a_stack_frame_of_its_own() {
    let stage = ".local .b8 depot[8]; .reg .b64 %SP; mov.b64 %SP, depot; ret;";
    let scope = |register| format!("{{ .local .b8 depot[8]; mov.b64 {register}, depot; }}");
    assert_eq!(fused(&[(stage, 0), (stage, 0)]).unwrap(), ["%rd0", "%rd1"].map(scope).join(" "));
}

#[test]
fn a_call_keeps_its_arguments_its_prototype_and_its_result() {
    let stage = "ld %rd0, [a]; { .param .b64 param0; .param .b32 retval0; st.param.b64 [param0], %rd0; \
                 prototype : .callprototype (.param .b32 _) _ (.param .b64 _); \
                 call (retval0), %rd0, (param0), prototype; ld.param.b32 %r0, [retval0]; } st [b], %r0;";
    assert_eq!(alone(stage), format!("{{ {stage} }}"));
}

#[test]
fn a_kernel_has_one_call_stack_that_suits_all_its_stages() {
    let plain = module("trap;");
    let entry = Module::parse(&plain).unwrap().entries[0];
    let stages = [entry.with_call_stack(4096), entry.with_call_stack(8192), entry.text.to_owned()];
    let (mut body, mut ptx) = (Body::default(), String::new());
    for stage in &stages {
        body.paste(&template(stage).unwrap(), Slots::From(0), &BINDINGS).unwrap();
    }
    body.write(&mut ptx, &[]);
    assert!(ptx.starts_with("\t{ .local .align 16 .b8 call_stack[8192];"), "{ptx}");
    assert_eq!((ptx.matches("stackrestore").count(), ptx.matches("trap").count()), (1, 3));
}

#[test]
fn a_wait_for_the_block_or_the_cluster_is_a_barrier() {
    for (body, waits) in [("bar.sync 0;", true), ("barrier.cluster.wait;", true), ("trap;", false)]
    {
        assert_eq!(template(&module(body)).unwrap().has_barrier, waits);
    }
}

#[test]
fn what_cannot_be_fused_is_refused_by_name() {
    for (line, reason) in [
        ("mov.b64 %rd1, gate_param_0;", "address of a parameter"),
        ("ld.param.b64 %rd1, [gate_param_0+8];", "reads a parameter"),
        ("ld.param.b32 %r1, [%rd1];", "reads a parameter"),
        ("@%p1 ld.param.b32 %r1, [gate_param_0];", "reads a parameter"),
        ("{ again: trap; } { again: trap; }", "two labels of one name"),
        ("table: .branchtargets first, second;", "directive"),
        (".loc 1 2 3\nmov.b32 %r1, %r2;", "directive"),
        (".reg .v2 .f32 pair;", "register of an unknown type"),
        ("/* a, b */ mov.b32 %r1, %r2;", "comment"),
    ] {
        let message = fused(&[(line, 0)]).unwrap_err().to_string();
        assert!(message.starts_with("stage `gate`") && message.contains(reason), "{message}");
    }
    assert!(matches!(Module::parse(".extern .global .b8 tile[64];"), Err(Error::Declaration(_))));
}

#[test]
fn an_argument_of_another_size_means_stale_ptx() {
    let (ptx, bindings) = (module("ret;"), [Binding::Constant(&[0; 16]), Binding::Parameter(0)]);
    let outcome = Body::default().paste(&template(&ptx).unwrap(), Slots::From(0), &bindings);
    assert_eq!(outcome, Err(Error::Stale("gate".into())));
}

#[test]
fn an_inner_run_of_registers_hides_only_as_many_as_it_has() {
    let stage = "ld %r1, [a]; ld %r5, [b]; { .reg .b32 %r<2>; st [c], {%r1, %r5}; }";
    assert_eq!(alone(stage), "ld %r0, [a]; ld %r1, [b]; st [c], {%r2, %r1};");
}
