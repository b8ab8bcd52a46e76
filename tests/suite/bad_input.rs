//! Bad input gets a typed error that names the cause, and leaves the device usable.

use crate::support::{DEVICE, Trial, poison, skip};
use ptxfft::planner::Limits;
use ptxfft::{
    Algorithm, BitReversal, Complex, Device, DeviceChoice, Error, Fft, Plan, Problem, Transpose,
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
    for algorithm in [Algorithm::Fused, Algorithm::Radix2] {
        assert!(matches!(
            refusal(Fft::new([1 << 36]).algorithm(algorithm).into()),
            Error::TooLong { .. } | Error::LargerThanBlock { .. }
        ));
    }
}

#[test]
fn sizes_that_the_kernels_do_not_take() {
    let turing = Device::simulator(Limits::SM_75);
    assert_eq!(
        refusal(&turing, Fft::new([8, 37])),
        Error::LargePrimeFactor { length: 37, suggestion: 38 }
    );
    assert!(Plan::<f32>::new(&turing, Fft::new([8192])).is_ok());
    assert!(matches!(
        refusal(&turing, Fft::new([8200])),
        Error::LargerThanBlock { length: 8200, limit: 8192, .. }
    ));
    let in_f64 = Plan::<f64>::new(&turing, Fft::new([8192, 2])).unwrap_err();
    assert!(matches!(in_f64, Error::LargerThanBlock { length: 8192, limit: 4096, .. }));
    assert!(
        in_f64
            .to_string()
            .contains("in f64 on this device, and twice as many in f32; the algorithm `radix2`")
    );
}

#[test]
fn a_card_may_be_small_but_not_impossible() {
    let small = Limits { shared_per_block: 1024, ..Limits::SM_75 };
    Trial::new(&[64, 60], 0).check_on::<f32>(&Device::simulator(small));
    for limits in [
        Limits { threads_per_multiprocessor: 0, ..small },
        Limits { shared_per_block: u32::MAX, ..small },
    ] {
        assert_eq!(
            refusal(&Device::simulator(limits), Fft::new([8])),
            Error::ImpossibleLimits(limits)
        );
    }
}

#[test]
fn a_suggested_length_is_one_that_works() {
    let hopper = Device::simulator(Limits::SM_90);
    for length in (1..300).chain(29_000..=29_056) {
        if let Err(Error::LargePrimeFactor { suggestion, .. }) =
            Plan::<f32>::new(&hopper, Fft::new([length]))
        {
            assert!(
                Plan::<f32>::new(&hopper, Fft::new([suggestion])).is_ok(),
                "{suggestion} for {length}"
            );
        }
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
    assert_eq!(plan.run(&poison(8), &mut poison(20)), Err(partial.clone()));
    assert_eq!(plan.enqueue(&stream, &short, &mut long), Err(partial.clone()));
    assert_eq!(stream.copy(&short, &mut long), Err(mismatch.clone()));
    assert_eq!(long.upload(&poison(8)), Err(mismatch.clone()));
    assert_eq!(short.download(&mut poison(20)), Err(mismatch));
    assert_eq!(plan.run_in_place(&mut poison(20)), Err(partial.clone()));
    assert_eq!(plan.enqueue_in_place(&stream, &mut long), Err(partial));

    let transpose = Plan::<f32>::new(&DEVICE, Transpose { rows: 4, columns: 5 }).unwrap();
    assert_eq!(transpose.run_in_place(&mut poison(20)), Err(Error::NotInPlace));
    assert_eq!(transpose.enqueue_in_place(&stream, &mut long), Err(Error::NotInPlace));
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
}

#[test]
fn names_of_devices() {
    use DeviceChoice::{Auto, Cpu, Gpu, Simulator};
    for (name, choice) in
        [("auto", Auto), ("gpu", Gpu(0)), ("GPU:3", Gpu(3)), ("cpu", Cpu), (" sim", Simulator)]
    {
        assert_eq!(name.parse(), Ok(choice));
    }
    for name in ["cuda", "gpu:", "gpu:-1", "gpu:x", ""] {
        assert_eq!(name.parse::<DeviceChoice>(), Err(Error::UnknownDevice(name.into())));
    }
}
