//! The numbers that go in and come out, on the host and on the device.

pub mod noise;
pub mod numbers;
pub mod part;
