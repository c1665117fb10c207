//! The parts of a zone's surface that its boundary conditions and connections list.

use super::Reader;
use super::library::Node;
use crate::error::Result;
use crate::mesh::file::loose::GroupId;

pub(super) struct Patch<'a> {
    pub node: Node<'a>,
    /// There is none where the zone meets another, or itself.
    pub group: Option<GroupId>,
    /// `Vertex`, or a kind of element.
    pub location: String,
    pub is_range: bool,
    /// The two ends of a range, or each member of a list, with all the indices of each.
    pub indices: Vec<i64>,
}

impl Patch<'_> {
    pub fn is_of_nodes(&self) -> bool {
        self.location == "Vertex"
    }
}

impl Reader {
    pub(super) fn patches<'a>(&mut self, zone: &Node<'a>) -> Result<Vec<Patch<'a>>> {
        let mut patches = Vec::new();
        for holder in zone
            .children()?
            .iter()
            .filter(|child| matches!(&*child.label, "ZoneBC_t" | "ZoneGridConnectivity_t"))
        {
            for node in holder.children()? {
                let group = match &*node.label {
                    "BC_t" => self.condition(&node)?,
                    "GridConnectivity_t"
                        if node
                            .text_in("GridConnectivityType")?
                            .is_none_or(|kind| kind == "Overset") =>
                    {
                        continue;
                    }
                    "GridConnectivity_t" | "GridConnectivity1to1_t" => self.periodic_side(&node)?,
                    _ => continue,
                };
                let names = ["PointRange", "PointList", "ElementRange", "ElementList"];
                let Some(set) = node
                    .children()?
                    .into_iter()
                    .find(|child| names.contains(&&*child.name))
                else {
                    return Err(node.error("there is no PointRange or PointList"));
                };
                let location = match set.name.starts_with("Element") {
                    true => "FaceCenter".to_owned(),
                    false => node.text_in("GridLocation")?.unwrap_or("Vertex".into()),
                };
                patches.push(Patch {
                    group,
                    location,
                    is_range: set.name.ends_with("Range"),
                    indices: set.integers()?.all()?,
                    node,
                });
            }
        }
        Ok(patches)
    }

    /// One that leaves its type to a family takes that family's name too, as meshers split it by blocks.
    fn condition(&mut self, node: &Node) -> Result<Option<GroupId>> {
        let (mut name, mut kind) = (node.name.clone(), node.text()?);
        if let Some(family) = node
            .text_in("FamilyName")?
            .filter(|family| kind == "FamilySpecified" && family != "Unspecified")
        {
            kind = self.families.get(&family).cloned().unwrap_or(kind);
            name = self.aliases.get(&family).cloned().unwrap_or(family);
        }
        if kind.starts_with("BCDegenerate") {
            return Ok(None);
        }
        self.loose.declared.types.insert(name.clone(), kind);
        Ok(Some(self.group(&name)))
    }

    /// Connections with one angle and shift are one side, and those with the opposite ones the other.
    fn periodic_side(&mut self, node: &Node) -> Result<Option<GroupId>> {
        let Some(periodic) = node
            .child("GridConnectivityProperty")?
            .map(|property| property.child("Periodic"))
            .transpose()?
            .flatten()
        else {
            return Ok(None);
        };
        let mut motion = periodic.require("RotationAngle")?.reals()?.all()?;
        motion.extend(periodic.require("Translation")?.reals()?.all()?);
        let largest = motion.iter().fold(
            0.0,
            |most: f64, part| if part.abs() > most.abs() { *part } else { most },
        );
        let motion: Vec<_> = motion.iter().map(|part| part * largest.signum()).collect();
        let is_same = |other: &Vec<f64>| {
            other
                .iter()
                .zip(&motion)
                .all(|(other, own)| (other - own).abs() <= 1e-4 * largest.abs())
        };
        let number = self
            .motions
            .iter()
            .position(is_same)
            .unwrap_or(self.motions.len());
        let names = ["a", "b"].map(|side| format!("periodic_{}{side}", number + 1));
        let group = self.group(&names[usize::from(largest < 0.0)]);
        if number == self.motions.len() {
            self.motions.push(motion);
            self.loose.declared.pairs.push(names);
        }
        Ok(Some(group))
    }
}
