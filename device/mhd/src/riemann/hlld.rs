//! The HLLD flux (Miyoshi and Kusano 2005).

use eider_core::math::{
    add_scaled, dot, fma, max, min, quick_inverse, quick_inverses, quick_sqrt, scale, subtract,
};

use super::{Amounts, Face, Side};

/// A fast wave is degenerate if its jump's denominator is below this share of the total pressure.
const DEGENERATE: f64 = 1e-4;

/// The gas between a fast wave and its Alfvén wave.
#[derive(Clone, Copy)]
struct Star {
    side: Side,
    root_density: f64,
    /// One over the fast wave's speed less the contact's.
    per_gap: f64,
}

#[inline(always)]
pub fn hlld(face: Face, left: Side, right: Side) -> Amounts {
    let (normal, [left_fast, right_fast]) = (face.normal_field, face.fast_speeds(left, right));
    let slowest = min(left.speed - left_fast, right.speed - right_fast);
    let fastest = max(left.speed + left_fast, right.speed + right_fast);
    // The mass that each outer wave sweeps up.
    let (left_sweep, right_sweep) = (
        left.density * (slowest - left.speed),
        right.density * (fastest - right.speed),
    );
    let (left_pressure, right_pressure) = (face.total_pressure(left), face.total_pressure(right));
    let contact = (fma(right_sweep, right.speed, -left_sweep * left.speed)
        + (left_pressure - right_pressure))
        * quick_inverse(right_sweep - left_sweep);
    let pressure = 0.5
        * (fma(left_sweep, contact - left.speed, left_pressure)
            + fma(right_sweep, contact - right.speed, right_pressure));

    let [per_left_gap, per_right_gap] = quick_inverses([slowest - contact, fastest - contact]);
    let left_star = star(
        normal,
        left,
        [slowest, left_sweep, per_left_gap],
        [contact, pressure],
    );
    let right_star = star(
        normal,
        right,
        [fastest, right_sweep, per_right_gap],
        [contact, pressure],
    );
    // Only the waves on the face's side of the contact count, and only if they have passed it.
    let (outer, star, wave, direction) = if contact >= 0.0 {
        (left, left_star, slowest, -1.0)
    } else {
        (right, right_star, fastest, 1.0)
    };
    let sign = 1.0_f64.copysign(normal);
    let [per_sum, per_root] = quick_inverses([
        left_star.root_density + right_star.root_density,
        star.root_density,
    ]);
    let (left_share, right_share) = (
        per_sum * left_star.root_density,
        per_sum * right_star.root_density,
    );
    let (slip, shear) = (
        subtract(right_star.side.sideways, left_star.side.sideways),
        subtract(right_star.side.field, left_star.side.field),
    );
    let sideways = add_scaled(
        add_scaled(left_star.side.sideways, right_share, slip),
        sign * per_sum,
        shear,
    );
    let field = add_scaled(
        add_scaled(left_star.side.field, left_share, shear),
        sign * left_share * right_star.root_density,
        slip,
    );

    let alfven = fma(direction, normal.abs() * per_root, contact);
    let passed = |speed: f64| if speed * direction > 0.0 { speed } else { 0.0 };
    let work = fma(pressure, contact, -face.total_pressure(outer) * outer.speed)
        + normal * (face.alignment(outer) - face.alignment(star.side));
    let star_energy = star.per_gap * fma(wave - outer.speed, face.energy(outer), work);
    let turning = dot(star.side.sideways, star.side.field) - dot(sideways, field);
    let inner = Side {
        sideways,
        field,
        ..star.side
    }
    .with_energy(fma(
        direction * sign * star.root_density,
        turning,
        star_energy,
    ));
    let star = star.side.with_energy(star_energy);
    let flux = add_scaled(
        face.flux(outer),
        passed(wave),
        subtract(star, face.amounts(outer)),
    );
    add_scaled(flux, passed(alfven), subtract(inner, star))
}

#[inline(always)]
fn star(
    normal: f64,
    outer: Side,
    [wave, sweep, per_gap]: [f64; 3],
    [contact, pressure]: [f64; 2],
) -> Star {
    let below = fma(sweep, wave - contact, -normal * normal);
    let is_degenerate = below.abs() < DEGENERATE * pressure;
    let compression = (contact - outer.speed)
        * if is_degenerate {
            0.0
        } else {
            quick_inverse(below)
        };
    let side = Side {
        density: sweep * per_gap,
        speed: contact,
        sideways: add_scaled(outer.sideways, -normal * compression, outer.field),
        field: scale(fma(sweep, compression, 1.0), outer.field),
        pressure,
    };
    Star {
        side,
        root_density: quick_sqrt(side.density),
        per_gap,
    }
}
