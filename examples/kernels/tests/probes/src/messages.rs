//! What a kernel prints, and what its panics show.

use gpu_std::prelude::*;
use gpu_std::{cursor, value};

#[kernel]
fn greet(data: &[f64]) {
    let thread = thread::index_1d();
    println!(
        "thread {thread:>3} has {} and {:.2?}, 100%s",
        data[0],
        (&data[1..], Some(thread as f32 / 8.0))
    );
}

#[kernel]
fn check(data: &[f32], way: u32) {
    let value = data[thread::index_1d() as usize];
    match way {
        0 => assert!(value >= 0.0, "{value} is negative"),
        1 => assert!(value >= 0.0),
        _ => assert_eq!(value, value.abs()),
    }
}

#[kernel]
pub fn inspect() {
    let bin = value::get::<f32>();
    if cursor::index() == 0 {
        println!("the first bin is {}", bin.re);
    }
    assert!(bin.re < 100.0, "bin {} is too large", cursor::index());
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::{DEVICE, launch, try_launch, upload};
    use ptxfft::{Complex, Fft, LaunchConfig, Pipeline, Plan};
    use std::{env, process::Command, thread::current};

    /// Does the work in a process of its own, as the driver writes to its streams and a panic ends its use
    /// of the card. It returns whether that went well, and all that it wrote.
    fn apart(work: impl FnOnce()) -> (bool, String) {
        if env::var_os("PROBE_APART").is_some() {
            work();
            std::process::exit(0);
        }
        let mut test = Command::new(env::current_exe().unwrap());
        test.env("PROBE_APART", "1").args([
            "--exact",
            current().name().unwrap(),
            "--nocapture",
            "--quiet",
        ]);
        let output = test.output().unwrap();
        (
            output.status.success(),
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        )
    }

    #[track_caller]
    fn assert_fails_with(words: &[&str], work: impl FnOnce()) {
        let (went_well, text) = apart(work);
        assert!(!went_well && words.iter().all(|word| text.contains(word)), "{text}");
    }

    #[test]
    fn each_thread_prints_a_whole_line() {
        let (went_well, text) =
            apart(|| launch(greet::call(&upload(&[0.1, 1e21, -2.0])), LaunchConfig::new(3, 40)));
        assert!(went_well, "{text}");
        for thread in 0..120 {
            let eighths = thread as f32 / 8.0;
            let line = format!(
                "thread {thread:>3} has 0.1 and ([1000000000000000000000.00, -2.00], Some({eighths:.2})), 100%s"
            );
            assert_eq!(text.lines().filter(|found| *found == line).count(), 1, "{text}");
        }
    }

    fn check_three(data: &[f32], way: u32) {
        launch(check::call(&upload(data), way), LaunchConfig::new(1, 3));
    }

    #[test]
    fn assertions_that_hold_say_nothing() {
        let (went_well, text) = apart(|| (0..3).for_each(|way| check_three(&[1.0, 2.5, 3.0], way)));
        assert!(went_well && !text.contains("messages.rs"), "{text}");
    }

    #[test]
    fn a_failed_assertion_shows_its_message() {
        assert_fails_with(&["-2.5 is negative", "messages.rs:"], || {
            check_three(&[1.0, -2.5, 3.0], 0)
        });
    }

    #[test]
    fn one_without_a_message_shows_its_condition() {
        assert_fails_with(&["value >= 0.0", "messages.rs:"], || check_three(&[1.0, -2.5, 3.0], 1));
    }

    #[test]
    fn an_inequality_shows_both_sides() {
        assert_fails_with(&["left: -2.5", "right: 2.5"], || check_three(&[1.0, -2.5, 3.0], 2));
    }

    #[test]
    fn an_index_out_of_bounds_shows_its_line() {
        assert_fails_with(&["index out of bounds", "messages.rs:"], || check_three(&[1.0, 2.0], 0));
    }

    fn transform_constant(constant: f32) {
        // SAFETY: the stage touches only its value.
        let pipeline = unsafe { Pipeline::new(Fft::new([64])).after(inspect::bind()) };
        let outcome =
            Plan::new(&DEVICE, pipeline).unwrap().run_in_place(&mut [Complex::from(constant); 64]);
        outcome.unwrap_or_else(|error| panic!("{error}"));
    }

    #[test]
    fn a_stage_that_takes_a_value_cannot_be_launched_alone() {
        let error = try_launch(inspect::call(), LaunchConfig::new(1, 1)).unwrap_err().to_string();
        let reason =
            if DEVICE.card().is_some() { "cannot be launched alone" } else { "never written" };
        assert!(error.contains(reason), "{error}");
    }

    #[test]
    fn a_fused_stage_prints() {
        let (went_well, text) = apart(|| transform_constant(0.5));
        assert!(went_well && text.contains("the first bin is 32\n"), "{text}");
    }

    #[test]
    fn a_fused_stage_shows_its_panic() {
        assert_fails_with(&["bin 0 is too large"], || transform_constant(2.0));
    }
}
