//! Fits the planner's cost model: `cargo run -p host --example fit -- --help`.

fn main() -> anyhow::Result<()> {
    ptxfft_bench::fit()
}
