//! Gradients from a cell's faces, after Gauss, but corrected to be exact for a linear field
//! (Syrakos and others 2023). Least squares miss most of the shear in thin cells on a curved wall.

use eider_core::math::{IDENTITY, Matrix, add_scaled, cross, dot, leading, padded, scale};

/// The velocity, the density and the model's variables.
pub const FIELDS: usize = 6;

pub struct GaussSums<const D: usize> {
    moments: [[f64; D]; D],
    changes: [[f64; D]; FIELDS],
}

impl<const D: usize> GaussSums<D> {
    pub const EMPTY: Self = Self {
        moments: [[0.0; D]; D],
        changes: [[0.0; D]; FIELDS],
    };

    /// Adds a face across which the fields change by this much over this offset.
    #[inline(always)]
    pub fn add(&mut self, area: [f64; D], offset: [f64; D], changes: [f64; FIELDS]) {
        for row in 0..D {
            self.moments[row] = add_scaled(self.moments[row], area[row], offset);
        }
        for field in 0..FIELDS {
            self.changes[field] = add_scaled(self.changes[field], changes[field], area);
        }
    }

    #[inline(always)]
    pub fn gradients(&self) -> [[f64; D]; FIELDS] {
        let mut rows: Matrix = IDENTITY;
        for row in 0..D {
            rows[row] = padded(self.moments[row]);
        }
        let columns = [
            cross(rows[1], rows[2]),
            cross(rows[2], rows[0]),
            cross(rows[0], rows[1]),
        ];
        let per_determinant = 1.0 / dot(rows[0], columns[0]);
        let mut gradients = [[0.0; D]; FIELDS];
        for field in 0..FIELDS {
            let changes = scale(per_determinant, self.changes[field]);
            for axis in 0..D {
                gradients[field] =
                    add_scaled(gradients[field], changes[axis], leading(columns[axis]));
            }
        }
        gradients
    }
}
