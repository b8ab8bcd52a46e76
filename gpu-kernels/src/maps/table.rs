//! The macro that turns the list of maps into their enum, their stages and their loops.

use bytemuck::Pod;
use gpu_std::{Complex, Real, value};

/// What a map takes or gives: `T` or `Complex<T>`.
pub trait Value<T>: Pod + Into<Complex<T>> {
    #[cfg(not(target_os = "cuda"))]
    const COMPLEX: bool = size_of::<Self>() > size_of::<T>();

    fn in_slot(slot: usize) -> Self;
}

impl<T: Real> Value<T> for T {
    #[inline(always)]
    fn in_slot(slot: usize) -> Self {
        value::get_at(slot).re
    }
}

impl<T: Real> Value<T> for Complex<T> {
    #[inline(always)]
    fn in_slot(slot: usize) -> Self {
        value::get_at(slot)
    }
}

/// Each map has its name, and a line for each of its forms: `stage(operands) -> result = formula, cost;`.
/// If its operand has an angle in it, `; angles` follows that, and names what is known of the angle's size.
macro_rules! maps {
    ($(
        $(#[$doc:meta])*
        $map:ident $name:literal {
            $($stage:ident($($operand:ident: $kind:ty),+ $(; $angles:ident)?) -> $result:ty = $formula:expr, $cost:literal;)*
        }
    )*) => {
        /// An element-wise function. With NaN, infinities and signed zeros it does what NumPy does.
        #[cfg(not(target_os = "cuda"))]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Map {
            $($(#[$doc])* $map,)*
        }

        #[cfg(not(target_os = "cuda"))]
        const MAPS: &[Map] = &[$(Map::$map),*];

        /// The name and the forms of each of [`MAPS`].
        #[cfg(not(target_os = "cuda"))]
        static FORMS: [(&str, &[Form]); MAPS.len()] = [$(($name, &[$({
            #[inline(always)]
            fn fill<T: Real>(results: &mut [u8], operands: &[&[u8]], _angles: Angles) {
                $(let $angles = _angles;)?
                let results: &mut [$result] = bytemuck::cast_slice_mut(results);
                let &[$($operand),+] = operands else { unreachable!("the form was chosen by its operands") };
                $(let $operand = &bytemuck::cast_slice::<u8, $kind>($operand)[..results.len()];)+
                for index in 0..results.len() {
                    $(let $operand = $operand[index];)+
                    results[index] = $formula;
                }
            }

            #[multiversion::multiversion(targets("x86_64+avx2+fma"))]
            fn over_bytes<T: Real>(results: &mut [u8], operands: &[&[u8]]) {
                $(
                    let $angles = Angles::among::<T>(bytemuck::cast_slice(operands[0]));
                    if $angles == Angles::Moderate {
                        return fill::<T>(results, operands, Angles::Moderate);
                    }
                )?
                fill::<T>(results, operands, Angles::Any);
            }

            type T = f32;
            Form {
                operands_are_complex: &[$(<$kind as Value<T>>::COMPLEX),+],
                result_is_complex: <$result as Value<T>>::COMPLEX,
                cost: $cost,
                single: Instance { stage: $stage::bind::<f32>, over_bytes: over_bytes::<f32> },
                double: Instance { stage: $stage::bind::<f64>, over_bytes: over_bytes::<f64> },
            }
        }),*])),*];

        $($(
            #[kernel(T = [f32, f64])]
            #[allow(dead_code, reason = "on the GPU only its entry points use it, if they are built")]
            fn $stage<T: Real>() {
                $(let $angles = Angles::Any;)?
                let mut slot = 0;
                $(
                    slot += 1;
                    let $operand = <$kind as Value<T>>::in_slot(slot);
                )+
                let result: $result = $formula;
                value::set::<T>(result.into());
            }
        )*)*
    };
}
pub(super) use maps;
