//! The `eider` program.

#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: eider::HugePages = eider::HugePages;

/// Only a program may have this section, and the library is also linked into Python's module.
#[used]
#[unsafe(link_section = ".preinit_array")]
static AT_START: extern "C" fn() = eider::note_ignored_hangups;

fn main() -> std::process::ExitCode {
    eider::main()
}
