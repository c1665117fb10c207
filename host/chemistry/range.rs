//! Says when a gas was beyond the temperatures that its species were fitted for.

use eider_flow::mixture::range::LEAST_FRACTION;

use super::Mechanism;

/// A warning names at most this many species.
const MOST_NAMED: usize = 4;

impl Mechanism {
    /// For each species, the temperatures beyond which its cp is held.
    pub fn fit_ranges(&self) -> Vec<[f64; 2]> {
        let species = self.species.iter();
        species.map(|species| species.thermo.followed()).collect()
    }

    /// [`Self::range_warnings`] for some states, each a temperature and mass fractions.
    pub fn state_warnings(&self, states: &[(f64, &[f64])]) -> Vec<String> {
        self.range_warnings(states.iter().flat_map(|&(temperature, fractions)| {
            let present =
                (0..fractions.len()).filter(|&species| fractions[species] >= LEAST_FRACTION);
            present.map(move |species| (species, temperature))
        }))
    }

    /// A warning for each end of the fits that was passed, given temperatures that species have had.
    pub fn range_warnings(&self, reached: impl Iterator<Item = (usize, f64)>) -> Vec<String> {
        let (ranges, mut beyond) = (self.fit_ranges(), [Vec::new(), Vec::new()]);
        for (species, temperature) in reached {
            let [lowest, highest] = ranges[species];
            if !(lowest..=highest).contains(&temperature) {
                beyond[usize::from(temperature > highest)].push((species, temperature));
            }
        }
        let ends = beyond.into_iter().enumerate();
        ends.filter_map(|(end, passed)| self.range_warning(end, passed))
            .collect()
    }

    fn range_warning(&self, end: usize, mut passed: Vec<(usize, f64)>) -> Option<String> {
        let temperatures = passed.iter().map(|&(_, temperature)| temperature);
        let extreme = temperatures.reduce([f64::min, f64::max][end])?;
        passed.sort_by_key(|&(species, _)| species);
        passed.dedup_by_key(|&mut (species, _)| species);
        let name = |&(species, _): &(usize, f64)| {
            let species = &self.species[species];
            let (lowest, highest) = (species.thermo.range[0], species.thermo.followed()[1]);
            format!("{} ({lowest} to {highest} K)", species.name)
        };
        let mut names: Vec<_> = passed.iter().take(MOST_NAMED).map(name).collect();
        if passed.len() > MOST_NAMED {
            names.push(format!("{} more", passed.len() - MOST_NAMED));
        }
        Some(format!(
            "the gas reached {extreme:.0} K, {} the range of the thermodynamic fits in {} for {}; cp is held constant there, so use a mechanism with wider fits if that gas matters",
            ["below", "above"][end],
            self.file,
            names.join(", "),
        ))
    }
}
