//! Lays out the arguments of a kernel of one's own as the parameters of its entry point.

use crate::Result;
use gpu_std::launch::{Argument, Form, Lent};
use std::any::Any;

/// The value of each parameter. A slice is an address and a length, and a value of no size is nothing.
pub struct Parameters(Vec<Box<dyn Any + Send>>);

impl Parameters {
    /// `place` finds the address of each buffer, given its parameter's name.
    pub fn new<'a>(
        arguments: Vec<(&'static str, Argument<'a>)>,
        mut place: impl FnMut(&'static str, Form, Lent<'a>) -> Result<u64>,
    ) -> Result<Self> {
        let mut values = Vec::new();
        for (name, argument) in arguments {
            match argument {
                Argument::Value(value) => {
                    values.extend((size_of_val(&*value) > 0).then_some(value))
                }
                Argument::Array { form, len, memory } => {
                    values.push(Box::new(place(name, form, memory)?));
                    if form == Form::Slice {
                        values.push(Box::new(len));
                    }
                }
            }
        }
        Ok(Self(values))
    }

    pub fn sizes(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|value| size_of_val(&**value))
    }

    /// They are valid as long as `self` is.
    pub fn pointers(&self) -> Vec<*const u8> {
        self.0.iter().map(|value| (&raw const **value).cast()).collect()
    }
}
