//! Gauss-Legendre rules on [-1/2, 1/2].

/// Position and weight of the rules of one to four points, one rule after the other.
const RULES: [(f64, f64); 10] = [
    (0.0, 1.0),
    (-0.288_675_134_594_812_87, 0.5),
    (0.288_675_134_594_812_87, 0.5),
    (-0.387_298_334_620_741_7, 5.0 / 18.0),
    (0.0, 4.0 / 9.0),
    (0.387_298_334_620_741_7, 5.0 / 18.0),
    (-0.430_568_155_797_026_3, 0.173_927_422_568_726_92),
    (-0.169_990_521_792_428_13, 0.326_072_577_431_273_05),
    (0.169_990_521_792_428_13, 0.326_072_577_431_273_05),
    (0.430_568_155_797_026_3, 0.173_927_422_568_726_92),
];

/// Position and weight of point `index` in the rule of `count` points.
#[inline(always)]
pub(super) const fn gauss(count: usize, index: usize) -> (f64, f64) {
    RULES[count * (count - 1) / 2 + index]
}
