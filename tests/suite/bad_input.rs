//! Bad input gets a typed error that names the cause, and leaves the device usable.

use crate::support::{DEVICE, Trial, poison, real_poison, skip};
use ptxfft::planner::Limits;
use ptxfft::{
    Algorithm, BitReversal, Complex, Device, DeviceChoice, Error, Fft, Plan, Problem, Transpose,
    Type,
};

fn refusal(device: &Device, problem: impl Into<Problem>) -> Error {
    Plan::<f32>::new(device, problem).unwrap_err()
}

#[test]
fn problems_that_are_wrong_on_every_device() {
    let refusal = |problem: Problem| refusal(&DEVICE, problem);
    let not_power = |operation| Error::NotPowerOfTwo { operation, length: 12 };
    assert_eq!(refusal(Fft::new([4, 0]).into()), Error::EmptyShape { shape: vec![4, 0] });
    assert_eq!(
        refusal(Transpose { rows: 0, columns: 1 }.into()),
        Error::EmptyShape { shape: vec![0, 1] }
    );
    assert_eq!(refusal(Fft::new([4, 4]).axes([2]).into()), Error::NoSuchAxis { axis: 2, rank: 2 });
    assert_eq!(refusal(Fft::new([4, 4]).axes([1, 1]).into()), Error::RepeatedAxis { axis: 1 });
    assert_eq!(refusal(BitReversal { length: 12 }.into()), not_power("bit reversal"));
    assert_eq!(
        refusal(Fft::new([12]).algorithm(Algorithm::Radix2).into()),
        not_power("the radix-2 algorithm")
    );
    for shape in [vec![usize::MAX, 2], vec![1 << 21, 1 << 20]] {
        assert_eq!(refusal(Fft::new(shape.clone()).into()), Error::ShapeTooLarge { shape });
    }
    for length in [(1 << 28) + 1, 1 << 36] {
        let too_long = Error::TooLong { length, limit: 1 << 28, holder: "a transform" };
        assert_eq!(refusal(Fft::new([length]).into()), too_long);
        assert_eq!(refusal(Fft::real([length]).into()), too_long);
    }
    assert_eq!(refusal(Fft::real([4]).axes([]).into()), Error::NoAxisToHalve);
    assert_eq!(refusal(Fft::dct([4, 1], Type::I).into()), Error::TooShortForDct1 { axis: 1 });
    assert_eq!(refusal(Fft::real([8]).algorithm(Algorithm::Radix2).into()), Error::NotForRadix2);
    Trial::new(&[60], 0).check();
}

#[test]
fn layouts_that_are_wrong() {
    let (fft, shape) = (|| Fft::new([3, 4]).axes([1]), || vec![3, 4]);
    let overlaps =
        [([3, 1], 0, 4), ([-3, 1], 0, 4), ([4, 0], 1, 1), ([2, 3], 1, 5), ([1, 1], 1, 3)];
    for (strides, axis, least) in overlaps {
        assert_eq!(
            refusal(&DEVICE, fft().output_strides(strides)),
            Error::OverlappingOutput { shape: shape(), strides: strides.into(), axis, least }
        );
    }
    for strides in [[isize::MAX, 1], [isize::MIN, 1], [1, 1 << 40]] {
        for fft in [fft().input_strides(strides), fft().output_strides(strides)] {
            let too_large = Error::StridesTooLarge { shape: shape(), strides: strides.into() };
            assert_eq!(refusal(&DEVICE, fft), too_large);
        }
    }
    let cases = [
        (fft().input_strides([1]), Error::WrongRank { what: "strides", given: 1, shape: shape() }),
        (
            fft().input_shape([12]),
            Error::WrongRank { what: "input lengths", given: 1, shape: shape() },
        ),
        (fft().input_shape([2, 4]), Error::ResizedBatchAxis { axis: 0, input: 2, output: 3 }),
        (fft().input_shape([3, 0]), Error::EmptyShape { shape: vec![3, 0] }),
    ];
    for (fft, error) in cases {
        assert_eq!(refusal(&DEVICE, fft), error);
    }
}

#[test]
fn a_card_may_be_small_but_not_impossible() {
    let small = Limits { shared_per_block: 1024, ..Limits::SM_75 };
    Trial::new(&[64, 60], 0).check_on::<f32>(&Device::simulator(small));
    for limits in [
        Limits { threads_per_multiprocessor: 0, ..small },
        Limits { shared_per_block: u32::MAX, ..small },
        Limits { blocks_per_cluster: 0, ..small },
        Limits { blocks_per_cluster: 17, ..small },
    ] {
        assert_eq!(
            refusal(&Device::simulator(limits), Fft::new([8])),
            Error::ImpossibleLimits(limits)
        );
    }
}

#[test]
fn data_that_does_not_fit_the_plan() {
    let plan = Plan::<f32>::new(&DEVICE, Fft::new([8])).unwrap();
    let stream = DEVICE.stream().unwrap();
    let (short, mut long) = (DEVICE.zeros(8).unwrap(), DEVICE.zeros(20).unwrap());
    let (mismatch, partial) = (
        Error::LengthMismatch { source_len: 8, target_len: 20 },
        Error::PartialItem { len: 20, item_len: 8 },
    );
    assert_eq!(plan.run(&poison::<f32>(8), &mut poison(20)), Err(partial.clone()));
    assert_eq!(plan.enqueue(&stream, &short, &mut long), Err(partial.clone()));
    assert_eq!(stream.copy(&short, &mut long), Err(mismatch.clone()));
    assert_eq!(long.upload(&poison(8)), Err(mismatch.clone()));
    assert_eq!(short.download(&mut poison(20)), Err(mismatch));
    assert_eq!(plan.run_in_place(&mut poison(20)), Err(partial.clone()));
    assert_eq!(plan.enqueue_in_place(&stream, &mut long), Err(partial));

    let mismatch = Error::BatchMismatch { input: 2, output: 1 };
    assert_eq!(plan.run(&poison::<f32>(16), &mut poison(8)), Err(mismatch));
    assert_eq!(
        plan.run(&poison::<f32>(7), &mut poison(8)),
        Err(Error::PartialItem { len: 7, item_len: 8 })
    );

    let transpose = Plan::<f32>::new(&DEVICE, Transpose { rows: 4, columns: 5 }).unwrap();
    assert_eq!(transpose.run_in_place(&mut poison(20)), Err(Error::NotInPlace));
    assert_eq!(transpose.enqueue_in_place(&stream, &mut long), Err(Error::NotInPlace));
}

#[test]
fn data_that_does_not_fit_a_real_or_strided_plan() {
    let plan = Plan::<f32>::new(&DEVICE, Fft::real([8])).unwrap();
    let (signal, stream) = (real_poison::<f32>(8), DEVICE.stream().unwrap());
    let wrong = |side, complex| Err(Error::WrongElement { side, complex });
    assert_eq!(plan.run(&poison::<f32>(8), &mut poison(5)), wrong("input", false));
    assert_eq!(plan.run(&signal, &mut real_poison::<f32>(10)), wrong("output", true));
    let (input, mut output) = (DEVICE.upload(&signal).unwrap(), DEVICE.zeros::<f32>(10).unwrap());
    assert_eq!(plan.enqueue(&stream, &input, &mut output), wrong("output", true));
    assert_eq!(plan.run(&signal, &mut poison(4)), Err(Error::PartialItem { len: 4, item_len: 5 }));
    assert_eq!(plan.run_in_place(&mut poison(5)), Err(Error::NotInPlace));

    let plan = Plan::<f32>::new(&DEVICE, Fft::new([8]).output_strides([2])).unwrap();
    assert_eq!(
        plan.run(&poison::<f32>(8), &mut poison(14)),
        Err(Error::PartialItem { len: 14, item_len: 16 })
    );
    assert_eq!(plan.run_in_place(&mut poison(16)), Err(Error::NotInPlace));
}

#[test]
fn running_out_of_memory_leaves_the_device_usable() {
    let whole_card = DEVICE.card().map(|card| card.memory / 16);
    for len in [usize::MAX, 1 << 56].into_iter().chain(whole_card) {
        assert!(matches!(
            DEVICE.zeros::<Complex<f64>>(len),
            Err(Error::OutOfMemory { .. } | Error::OutOfDeviceMemory { .. })
        ));
    }
    Trial::new(&[60], 0).check();
}

#[test]
fn memory_of_another_device_or_alignment() {
    if DEVICE.card().is_none() {
        return skip("it needs PTXFFT_DEVICE=gpu");
    }
    let cpu = Device::open(DeviceChoice::Cpu).unwrap();
    let plan = Plan::<f32>::new(&DEVICE, Fft::new([8])).unwrap();
    for (stream_of, buffer_of) in [(&*DEVICE, &cpu), (&cpu, &*DEVICE), (&cpu, &cpu)] {
        let outcome = plan.enqueue_in_place(
            &stream_of.stream().unwrap(),
            &mut buffer_of.zeros::<Complex<f32>>(8).unwrap(),
        );
        assert_eq!(outcome, Err(Error::WrongDevice));
    }
    let buffer = DEVICE.zeros::<Complex<f32>>(9).unwrap();
    let address = buffer.device_address().unwrap() + 4;
    // SAFETY: there is an item at the address.
    let outcome = unsafe { plan.enqueue_raw(std::ptr::null_mut(), address, address, None, 1) };
    assert_eq!(outcome, Err(Error::Misaligned { address, alignment: 8 }));
    // SAFETY: as above, and the plan needs no scratch.
    let outcome =
        unsafe { plan.enqueue_raw(std::ptr::null_mut(), address - 4, address - 4, Some(4), 1) };
    assert_eq!(outcome, Err(Error::Misaligned { address: 4, alignment: 8 }));
}

#[test]
fn names_of_devices() {
    use DeviceChoice::{Auto, Cpu, Gpu, Several, Simulator};
    for (name, choice) in
        [("auto", Auto), ("gpu", Gpu(0)), ("GPU:3", Gpu(3)), ("cpu", Cpu), (" sim", Simulator)]
    {
        assert_eq!(name.parse(), Ok(choice));
    }
    assert_eq!("gpu:0, gpu:1".parse(), Ok(Several(vec![Gpu(0), Gpu(1)])));
    assert_eq!("gpu:0,1".parse::<DeviceChoice>(), Err(Error::UnknownDevice("1".into())));
    for names in ["gpu,cpu", "sim,cpu", "auto,auto", &["cpu"; 17].join(",")] {
        assert_eq!(Device::open(names.parse().unwrap()).unwrap_err(), Error::UnlikeDevices);
    }
    assert_eq!(Device::open(Several(vec![])).unwrap_err(), Error::UnlikeDevices);
    for name in ["cuda", "gpu:", "gpu:-1", "gpu:x", ""] {
        assert_eq!(name.parse::<DeviceChoice>(), Err(Error::UnknownDevice(name.into())));
    }
}
