//! The `eider` program.

fn main() -> std::process::ExitCode {
    eider::main()
}
