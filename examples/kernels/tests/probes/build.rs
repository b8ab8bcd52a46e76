use cuda_builder::CudaBuilder;
use std::{env, path::Path};

fn main() -> cuda_builder::Result<()> {
    let file = Path::new(&env::var("OUT_DIR")?).join("rust_cuda.ptx");
    CudaBuilder::new("../rust-cuda").copy_to(file).build()?;
    cuda_builder::build_script()
}
