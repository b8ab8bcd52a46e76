//! Functions that are derived from a traced one: its derivatives, and its form for one more axis.
//!
//! Each is a function like any other, so it is fused in the same way and can be derived from again. A complex
//! gradient follows PyTorch's convention: its parts are the derivatives by the real and the imaginary part.

mod adjoint;
mod arithmetic;
mod keeping;
mod partial;
mod tangent;
mod vectorized;
