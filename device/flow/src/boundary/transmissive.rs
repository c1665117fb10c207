//! A side beyond which the flow goes on as it is.

use eider_core::gas::Primitive;

use super::{Condition, Contact, Properties};

pub struct Transmissive;

impl Condition for Transmissive {
    const PROPERTIES: Properties = Properties {
        is_open: true,
        copies_inner_face: true,
        ..Properties::CLOSED
    };

    #[inline(always)]
    fn exterior<const D: usize>(at: &Contact<D>) -> Primitive<D> {
        at.inside
    }
}
