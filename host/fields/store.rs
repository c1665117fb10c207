//! The fields of a case in a device's memory. Kernels get plain arrays, and look nothing up by name.

use std::ops::Range;

use bytemuck::Pod;
use eider_flow::halo::HaloRow;
use rayon::prelude::*;

use super::spec::Column;
use super::{Extents, FieldSpec, Layout, Role, Table};
use crate::backend::{Arguments, Device, Slice, arguments};
use crate::error::Result;

pub struct FieldStore {
    pub extents: Extents,
    fields: Vec<Field>,
}

struct Field {
    spec: FieldSpec,
    bytes: Slice<u8>,
}

/// Where one component's words lie in a level.
struct Component {
    words: Slice<f64>,
    per_place: usize,
}

impl Component {
    fn span(&self, places: &Range<usize>) -> Slice<f64> {
        let length = (places.len() * self.per_place).saturating_sub(self.per_place - 1);
        self.words.part(places.start * self.per_place, length)
    }

    fn read(&self, places: Range<usize>) -> Result<Vec<f64>> {
        let words = self.span(&places).read_all()?;
        Ok(words.into_iter().step_by(self.per_place).collect())
    }

    fn write(&self, places: &[u32], values: impl Iterator<Item = f64>) -> Result<()> {
        let span = self.span(&covering(places));
        let mut words = span.read_all()?;
        for (&place, value) in places.iter().zip(values) {
            words[place as usize * self.per_place] = value;
        }
        span.write(0, &words)
    }
}

fn covering(places: &[u32]) -> Range<usize> {
    0..places.iter().max().map_or(0, |&last| last as usize + 1)
}

impl FieldStore {
    /// Every value starts as zero.
    pub fn new(specs: Vec<FieldSpec>, extents: Extents, device: &Device) -> Result<Self> {
        let allocate = |spec: FieldSpec| {
            Ok(Field {
                bytes: device.zeroed(spec.bytes(&extents))?,
                spec,
            })
        };
        let fields = specs.into_iter().map(allocate).collect::<Result<_>>()?;
        Ok(Self { extents, fields })
    }

    /// What [`Self::new`] would allocate.
    pub fn bytes(specs: &[FieldSpec], extents: &Extents) -> usize {
        specs
            .iter()
            .map(|spec| spec.bytes(extents))
            .fold(0, usize::saturating_add)
    }

    fn find(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.spec.name == name)
    }

    /// A whole field. It is empty if the case has none.
    pub fn array<T: Pod>(&self, name: &str) -> Slice<T> {
        self.find(name)
            .map_or(Slice::empty(), |field| field.bytes.cast())
    }

    /// The values in each of a field's arrays.
    pub fn stride(&self, name: &str) -> usize {
        self.find(name)
            .map_or(0, |field| field.spec.stride(&self.extents))
    }

    fn component(&self, field: &Field, level: usize, component: usize) -> Component {
        let (spec, stride) = (&field.spec, field.spec.stride(&self.extents));
        assert!(spec.layout != Layout::Private && spec.component_bytes == size_of::<f64>());
        let per_place = if spec.layout == Layout::Pairs { 2 } else { 1 };
        // A field of one level is the same at every step.
        let array =
            level.min(spec.levels - 1) * spec.components + component / per_place * per_place;
        Component {
            words: field
                .bytes
                .cast()
                .from(array * stride + component % per_place),
            per_place,
        }
    }

    fn named(&self, name: &str, level: usize, component: usize) -> Component {
        self.component(
            self.find(name).expect("the case has this field"),
            level,
            component,
        )
    }

    pub fn read(
        &self,
        name: &str,
        level: usize,
        component: usize,
        places: Range<usize>,
    ) -> Result<Vec<f64>> {
        self.named(name, level, component).read(places)
    }

    pub fn write(
        &self,
        name: &str,
        level: usize,
        component: usize,
        places: &[u32],
        values: impl Iterator<Item = f64>,
    ) -> Result<()> {
        self.named(name, level, component).write(places, values)
    }

    /// Each word that a cell sends to other ranks before a stage.
    pub fn halo_rows(&self) -> Vec<Arguments<HaloRow>> {
        self.fields
            .iter()
            .flat_map(|field| self.rows(field, field.spec.halo.clone()))
            .collect()
    }

    /// The same for whole fields, which a stage sends once it has worked them out.
    pub fn whole_rows(&self, names: &[&str]) -> Vec<Arguments<HaloRow>> {
        let fields = names.iter().filter_map(|name| self.find(name));
        fields
            .flat_map(|field| self.rows(field, 0..field.spec.components))
            .collect()
    }

    fn rows(
        &self,
        field: &Field,
        components: Range<usize>,
    ) -> impl Iterator<Item = Arguments<HaloRow>> {
        components.map(move |component| {
            let Component { words, per_place } = self.component(field, 0, component);
            arguments!(HaloRow {
                words: words.cast::<u64>(),
                levels: field.spec.levels,
                per_level: field.spec.components * field.spec.stride(&self.extents),
                per_slot: per_place
            })
        })
    }

    fn columns<'a>(&'a self, roles: &'a [Role]) -> impl Iterator<Item = (&'a Field, &'a Column)> {
        let columns = self
            .fields
            .iter()
            .flat_map(|field| field.spec.columns.iter().map(move |column| (field, column)));
        columns.filter(|(_, column)| roles.contains(&column.role))
    }

    /// The names and values of the [`Role::Transported`] columns. Each field is read at the first of
    /// `levels` that it has.
    pub fn transported(
        &self,
        levels: [usize; 2],
        places: Range<usize>,
    ) -> Result<Vec<(String, Vec<f64>)>> {
        let read = |(field, column): (&Field, &Column)| {
            let level = levels[usize::from(levels[0] >= field.spec.levels)];
            Ok((
                column.name.clone(),
                self.component(field, level, column.component)
                    .read(places.clone())?,
            ))
        };
        self.columns(&[Role::Transported]).map(read).collect()
    }

    /// The columns with these roles, with a row for each of the places.
    pub fn table(
        &self,
        roles: &[Role],
        level: usize,
        places: &[u32],
        keys: Vec<u64>,
    ) -> Result<Table> {
        let names: Vec<_> = self
            .columns(roles)
            .map(|(_, column)| column.name.clone())
            .collect();
        if names.is_empty() {
            return Ok(Table::default());
        }
        let mut values = vec![0.0; names.len() * places.len()];
        for (index, (field, column)) in self.columns(roles).enumerate() {
            let array = self
                .component(field, level, column.component)
                .read(covering(places))?;
            let rows = values.par_chunks_mut(names.len()).zip(places);
            rows.for_each(|(row, &place)| row[index] = array[place as usize]);
        }
        Ok(Table {
            names,
            keys,
            values,
        })
    }

    /// The inverse of [`Self::table`].
    pub fn write_table(
        &self,
        roles: &[Role],
        level: usize,
        places: &[u32],
        table: &Table,
    ) -> Result<()> {
        self.columns(roles)
            .enumerate()
            .try_for_each(|(index, (field, column))| {
                self.component(field, level, column.component)
                    .write(places, table.column(index))
            })
    }

    /// The inverse of [`Self::transported`], with a value for each of the places.
    pub fn write_transported(
        &self,
        level: usize,
        places: &[u32],
        columns: &[(String, Vec<f64>)],
    ) -> Result<()> {
        self.columns(&[Role::Transported])
            .zip(columns)
            .try_for_each(|((field, column), (_, values))| {
                self.component(field, level, column.component)
                    .write(places, values.iter().copied())
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fields::Location;
    use crate::ranks::World;

    #[test]
    fn columns_lie_where_kernels_expect_them_and_take_the_memory_that_was_foretold() {
        let field =
            |name, layout| FieldSpec::new::<f64>(name, Location::Slots, 4).laid_out(layout, 2);
        let specs = vec![
            field("pairs", Layout::Pairs).with_columns(Role::Conserved, [("a", 3), ("b", 0)]),
            field("rows", Layout::Rows).with_columns(Role::Transported, [("c", 1)]),
        ];
        let (extents, device) = (
            Extents {
                slots: 8,
                ..Extents::default()
            },
            Device::cpu(&World::alone()),
        );
        let foretold = FieldStore::bytes(&specs, &extents);
        let store = FieldStore::new(specs, extents, &device).unwrap();
        assert_eq!((device.bytes(), foretold), (1024, 1024));

        let (roles, places) = ([Role::Conserved, Role::Transported], [7, 2]);
        let table = Table {
            names: ["a", "b", "c"].map(String::from).into(),
            keys: vec![10, 11],
            values: vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0],
        };
        store.write_table(&roles, 1, &places, &table).unwrap();
        assert_eq!(
            store.table(&roles, 1, &places, vec![10, 11]).unwrap(),
            table
        );
        let filled = |name| -> Vec<_> {
            let words = store.array::<f64>(name).read_all().unwrap();
            words
                .into_iter()
                .enumerate()
                .filter(|&(_, value)| value != 0.0)
                .collect()
        };
        assert_eq!(
            filled("pairs"),
            [(36, 5.0), (46, 2.0), (53, 4.0), (63, 1.0)]
        );
        assert_eq!(filled("rows"), [(42, 6.0), (47, 3.0)]);
    }
}
