//! Which runs the device `auto` leaves to the CPU. Only there does the stand-in give right results.

use super::{calls_of, on_a_fake_card_with, ramp};
use ptxfft::program::Builder;
use ptxfft::{Algorithm, Complex, Convolution, Device, DeviceChoice, Fft, Filter, Plan, Problem};

fn beside_a_card(test: impl FnOnce(&Device, &Device)) {
    on_a_fake_card_with(&[("MEBIBYTES", "64")], |gpu| {
        test(&Device::open(DeviceChoice::Auto).unwrap(), gpu)
    });
}

fn launches(work: impl FnOnce()) -> bool {
    calls_of(work).contains(&"cuLaunchKernel")
}

#[test]
fn small_items_go_to_the_cpu_in_any_batch_unless_the_card_is_named_or_has_them() {
    beside_a_card(|auto, gpu| {
        let cpu = Device::open(DeviceChoice::Cpu).unwrap();
        let [auto_plan, gpu_plan, cpu_plan] =
            [auto, gpu, &cpu].map(|device| Plan::<f32>::new(device, Fft::new([60])).unwrap());
        for batch in [1, 3000] {
            let (mut found, mut expected) = (ramp(60 * batch), ramp(60 * batch));
            assert_eq!(calls_of(|| auto_plan.run_in_place(&mut found).unwrap()), [""; 0]);
            cpu_plan.run_in_place(&mut expected).unwrap();
            assert!(found == expected);
            assert!(launches(|| gpu_plan.run_in_place(&mut found).unwrap()));
        }
        let (stream, mut buffer) = (auto.stream().unwrap(), auto.upload(&ramp(60)).unwrap());
        assert!(launches(|| auto_plan.enqueue_in_place(&stream, &mut buffer).unwrap()));
    });
}

#[test]
fn the_rule_weighs_an_items_work_against_its_trip() {
    let map = |len: usize, exponentials: usize| {
        let p = Builder::new();
        p.output::<Complex<f32>>(
            (0..exponentials).fold(p.input::<Complex<f32>>([len]) + 1.0, |z, _| z.exp()),
        );
        Problem::from(p.build().unwrap())
    };
    beside_a_card(|auto, _| {
        for (problem, is_on_the_card) in [
            (Fft::new([4096]).into(), false),
            (Fft::new([32, 32]).into(), false),
            (map(1 << 18, 0), false),
            (Fft::new([1 << 16]).into(), true),
            (Fft::new([4099]).into(), true),
            (Fft::new([64]).algorithm(Algorithm::Radix2).into(), true),
            (map(4, 20), true),
        ] {
            let mut plan = None;
            let planning = calls_of(|| plan = Plan::<f32>::for_slices(auto, problem.clone()).ok());
            assert_eq!(planning.contains(&"cuModuleLoadDataEx"), is_on_the_card, "{problem:?}");
            for plan in [plan.unwrap(), Plan::new(auto, problem).unwrap()] {
                let mut data = ramp(plan.input().span);
                assert_eq!(launches(|| plan.run_in_place(&mut data).unwrap()), is_on_the_card);
            }
        }
    });
}

#[test]
fn a_filter_has_a_spectrum_for_each_side() {
    beside_a_card(|auto, _| {
        let mut filter = Filter::new(auto, Convolution::real([4], [2]), &[1.0f32, 1.0]).unwrap();
        filter.set_values(&[1.0f32, -1.0]).unwrap();
        let (signal, mut steps) = ([1.0f32, 3.0, 6.0, 10.0], [0.0; 5]);
        filter.run(&signal, &mut steps).unwrap();
        assert_eq!(steps.map(f32::round), [1.0, 2.0, 3.0, 4.0, -10.0]);
        let (spectrum, arguments) = (ramp(filter.operand_len()), filter.arguments().input(&signal));
        assert!(launches(|| arguments.input(&spectrum).output(&mut steps).run().unwrap()));
        let (stream, signal) = (auto.stream().unwrap(), auto.upload(&signal).unwrap());
        let mut steps = auto.upload(&steps).unwrap();
        assert!(launches(|| filter.enqueue(&stream, &signal, &mut steps).unwrap()));
    });
}
