fn main() -> ptx_builder::Result<()> {
    ptx_builder::build_script()
}
