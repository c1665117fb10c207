//! Checks against the shared test material, in `$EIDER_SHARED` or `../shared`.

mod meshes;
