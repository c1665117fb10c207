//! The macros with which each family of kernels lists its own.

/// Gives a function a module of its own. Modules are compiled side by side, and an incremental
/// build redoes only those that changed.
#[macro_export]
macro_rules! apart {
    ($name:ident, $function:item) => {
        mod $name {
            use super::*;
            $function
        }
        pub use $name::$name;
    };
}

/// Declares a function that returns each kernel's instance, and `names`, which lists them all.
/// A row's body and shape may use the constants `D` and `ORDER`. `also` names further instances.
#[macro_export]
macro_rules! kernels {
    (
        $(once { $($plain:ident($plain_arguments:ty) = $plain_body:expr, $plain_shape:expr;)* })?
        $(by_dimension { $($spatial:ident($spatial_arguments:ty) = $spatial_body:expr, $spatial_shape:expr;)* })?
        $(by_order { $($ordered:ident($ordered_arguments:ty) = $ordered_body:expr, $ordered_shape:expr;)* })?
        $(also $others:expr;)?
    ) => {
        $($($crate::apart!($plain, pub fn $plain() -> $crate::parallel::Kernel<$plain_arguments> {
            $crate::instance!(stringify!($plain), $plain_arguments, $plain_body, $plain_shape)
        });)*)?

        $($($crate::apart!($spatial, pub fn $spatial(dimension: usize) -> $crate::parallel::Kernel<$spatial_arguments> {
            $crate::kernels!(@dimensions dimension [1 2 3] stringify!($spatial), $spatial_arguments, $spatial_body, $spatial_shape)
        });)*)?

        $($($crate::apart!($ordered, pub fn $ordered(dimension: usize, order: usize) -> $crate::parallel::Kernel<$ordered_arguments> {
            $crate::kernels!(@orders (dimension, order) [1 3, 1 4, 1 5, 1 6, 2 3, 2 4, 2 5, 2 6, 3 3, 3 4, 3 5, 3 6]
                $ordered($ordered_arguments) = $ordered_body, $ordered_shape)
        });)*)?

        /// The name of every instance.
        pub fn names() -> impl Iterator<Item = &'static str> {
            core::iter::empty()
                $(.chain([$($plain().name),*]))?
                $(.chain((1..=3).flat_map(|dimension| [$($spatial(dimension).name),*])))?
                $(.chain((1..=3).flat_map(|dimension| (3..=6).flat_map(move |order| [$($ordered(dimension, order).name),*]))))?
                $(.chain($others))?
        }
    };
    (@dimensions $chosen:ident [$($dimension:literal)*] $name:expr, $arguments:ty, $body:expr, $shape:expr) => {
        match $chosen {
            $($dimension => {
                const D: usize = $dimension;
                $crate::instance!(concat!($name, "_", $dimension, "d"), $arguments, $body, $shape)
            })*
            _ => unreachable!("meshes have one to three dimensions"),
        }
    };
    (@orders $chosen:tt [$($dimension:literal $order:literal),*] $name:ident($arguments:ty) = $body:expr, $shape:expr) => {
        match $chosen {
            $(($dimension, $order) => {
                const D: usize = $dimension;
                const ORDER: usize = $order;
                $crate::instance!(concat!(stringify!($name), "_", $dimension, "d_order", $order), $arguments, $body, $shape)
            })*
            _ => unreachable!("TENO has orders 3 to 6"),
        }
    };
}
