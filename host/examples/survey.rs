//! Times what the planner chooses among: `cargo run -p host --example survey -- --help`.

fn main() -> anyhow::Result<()> {
    ptxfft_bench::survey()
}
