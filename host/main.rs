//! The `eider` program.

#[cfg(target_os = "linux")]
#[path = "backend/allocator.rs"]
mod allocator;

#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: allocator::HugePages = allocator::HugePages;

fn main() -> std::process::ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    allocator::limit_arenas();
    eider::main()
}
