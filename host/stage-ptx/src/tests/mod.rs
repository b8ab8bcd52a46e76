mod arithmetic;
mod assembly;
mod behaviour;
mod linking;
mod pasting;
mod simplifying;

use crate::{Binding, Body, Error, Module, Slots, Template};

/// The constant that a stage gets for its first parameter.
const BYTES: [u8; 12] = [1, 0, 0, 0, 2, 0, 0, 0, 0xfe, 3, 0, 0];
const BINDINGS: [Binding; 2] = [Binding::Constant(&BYTES), Binding::Parameter(0)];

/// A module with one stage, `gate`.
fn module(body: &str) -> String {
    format!(
        ".version 6.3\n.target sm_75\n.global .align 4 .b8 weights[4] = {{1, 2, 3, 4}};\n\
         .extern .func helper\n(\n\t.param .b32 x\n)\n;\n\
         .visible .entry gate(\n\t.param .align 4 .b8 gate_param_0[12],\n\t.param .u64 gate_param_1\n)\n\
         {{\n.reg .pred %p<9>;\n.reg .b16 %rs<9>;\n.reg .b32 %r<9>;\n.reg .b64 %rd<9>;\n{body}\n}}\n"
    )
}

fn template(module: &str) -> Result<Template<'_>, Error> {
    Template::parse(Module::parse(module)?.entries[0])
}

/// The statements of a kernel of these stages, each on its slot, on one line.
fn fused(stages: &[(&str, u32)]) -> Result<String, Error> {
    let modules: Vec<_> = stages.iter().map(|(body, _)| module(body)).collect();
    let (mut body, mut ptx) = (Body::default(), String::new());
    for (module, &(_, slot)) in modules.iter().zip(stages) {
        body.paste(&template(module)?, Slots::From(slot), &BINDINGS)?;
    }
    body.write(&mut ptx, &["batch".into()]);
    let lines = ptx.lines().map(str::trim);
    let lines = lines.filter(|line| !line.starts_with(".reg") && !line.starts_with("//"));
    Ok(lines.collect::<Vec<_>>().join(" "))
}

fn alone(stage: &str) -> String {
    fused(&[(stage, 0)]).unwrap()
}
