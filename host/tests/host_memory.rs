//! A lack of host memory is an error, shown in a process whose address space is capped.

#![cfg(target_os = "linux")]

use gpu_kernels::transfer::barrier;
use ptxfft::recipe::{Condition, Grid, Launch, Recipe, Step};
use ptxfft::stage::Buffer::Scratch;
use ptxfft::{Complex, Device, DeviceChoice, Error, Extent, Fft, Plan, simulate};
use std::process::Command;

/// The complex `f32` values in a gibibyte.
const GIBIBYTE: usize = 1 << 27;

/// Runs the current test again, in a process with room for two gibibytes of data but not three.
fn short_of_memory(test: impl FnOnce()) {
    if std::env::var_os("CAPPED").is_some() {
        return test();
    }
    let output = Command::new("sh")
        .args(["-c", r#"ulimit -v 3000000 && exec "$0" --exact "$1""#])
        .arg(std::env::current_exe().unwrap())
        .arg(std::thread::current().name().unwrap())
        // Each thread takes address space.
        .envs([("CAPPED", "1"), ("RAYON_NUM_THREADS", "1")])
        .output()
        .unwrap();
    let passed = String::from_utf8_lossy(&output.stdout).contains("1 passed");
    assert!(output.status.success() && passed, "{output:?}");
}

/// They take address space, and no memory until they are written.
fn zeros(len: usize) -> Vec<Complex<f32>> {
    bytemuck::zeroed_vec(len)
}

#[track_caller]
fn assert_out_of_memory(outcome: ptxfft::Result<()>) {
    let error = outcome.unwrap_err();
    assert!(matches!(error, Error::OutOfMemory { place: "host", .. }), "{error}");
    assert!(error.to_string().ends_with("free some memory, or use a smaller size"), "{error}");
}

#[test]
fn the_cpu_has_no_room_to_copy_the_input_or_the_output() {
    short_of_memory(|| {
        let device = Device::open(DeviceChoice::Cpu).unwrap();
        let [real, complex] = [Fft::real([1 << 14, 1 << 15]), Fft::new([1 << 14, 1 << 14])]
            .map(|fft| fft.input_shape([1, 1]));
        let plan = Plan::<f32>::new(&device, real).unwrap();
        assert_out_of_memory(plan.run(&[0.0f32], &mut zeros(plan.output().span)));
        let plan = Plan::<f32>::new(&device, complex.output_strides([1, 1 << 14])).unwrap();
        assert_out_of_memory(plan.run(&zeros(1), &mut zeros(plan.output().span)));
    });
}

#[test]
fn the_simulator_has_no_room_for_the_data_the_scratch_or_the_history_of_writes() {
    short_of_memory(|| {
        // Scratch takes memory only while a launch names it.
        let steps =
            vec![Step::If { condition: Condition::Aligned(Scratch(0), 1), steps: Vec::new() }];
        let grid = Grid { per_item: 1, per_block: 1 };
        let launch = Launch { steps, ..Launch::of(barrier::bind(), grid, 1, 0) };
        for (batch, scratch_len) in [(2 * GIBIBYTE, 0), (1, 3 * GIBIBYTE), (GIBIBYTE / 2, 0)] {
            let recipe = Recipe {
                scratch: vec![Extent::complex(scratch_len)],
                launches: vec![launch.clone()],
                ..Recipe::for_items_of(1)
            };
            assert_out_of_memory(simulate::<Complex<f32>, _>(
                &recipe,
                None,
                &mut zeros(batch),
                None,
            ));
        }
    });
}
