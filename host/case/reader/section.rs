//! Reads the keys of one table, noting which are used and filling in defaults.

use super::setting::Setting;
use crate::case::document::{Entry, Node, Origin, Value, qualified};
use crate::case::expression::Scope;
use crate::error::{Error, Result};

pub struct Section<'a> {
    name: String,
    origin: Origin,
    entries: &'a mut Vec<Entry>,
    scope: &'a Scope,
}

impl<'a> Section<'a> {
    pub fn new(name: String, node: &'a mut Node, scope: &'a Scope) -> Result<Self> {
        let mismatch = node.mismatch(&name, "a table");
        let Value::Table(entries) = &mut node.value else {
            return Err(mismatch.help(format!("put its keys under a line  [{name}]")));
        };
        Ok(Self {
            name,
            origin: node.origin.clone(),
            entries,
            scope,
        })
    }

    /// Where the table stands.
    pub fn place(&self) -> String {
        self.origin.place.to_string()
    }

    /// Says that the table lacks `what`.
    pub fn needs(&self, what: &str) -> Error {
        Error::input(format!("[{}] needs {what}", self.name)).at(self.place())
    }

    /// The table `key`, which is empty if the case leaves it out.
    pub fn table(&mut self, key: &str) -> Result<Section<'_>> {
        let (name, scope) = (qualified(&self.name, key), self.scope);
        Section::new(name, self.fill_in(key, Value::Table(Vec::new())), scope)
    }

    /// What `read` makes of the table `key`, if it is given.
    pub fn optional_table<T>(
        &mut self,
        key: &str,
        read: impl FnOnce(Section<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(|_| read(self.table(key)?)).transpose()
    }

    /// The entries of `[[key]]`.
    pub fn tables(&mut self, key: &str) -> Result<Vec<Section<'_>>> {
        let (name, scope) = (qualified(&self.name, key), self.scope);
        let Some(node) = self.mark_used(key) else {
            return Ok(Vec::new());
        };
        let mismatch = node.mismatch(&name, "a list of tables");
        let Value::List(items) = &mut node.value else {
            return Err(mismatch.help(format!("start each entry with a line  [[{name}]]")));
        };
        items
            .iter_mut()
            .map(|item| Section::new(name.clone(), item, scope))
            .collect()
    }

    pub fn has_read(&self, key: &str) -> bool {
        self.entries
            .iter()
            .any(|entry| entry.key == key && entry.used)
    }

    pub fn get(&mut self, key: &str) -> Option<Setting<'a>> {
        let node = self.mark_used(key)?.clone();
        Some(self.setting(key, node))
    }

    /// What `read` makes of `key`, if it is given.
    pub fn optional<T>(
        &mut self,
        key: &str,
        read: impl FnOnce(Setting<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// The value of `key`. If it is missing, the error offers `example`.
    pub fn require(&mut self, key: &str, example: &str) -> Result<Setting<'a>> {
        self.get(key).ok_or_else(|| {
            self.needs(&format!("the key {key:?}"))
                .help(format!("add, for example,  {key} = {example}"))
        })
    }

    pub fn or(&mut self, key: &str, default: impl Into<Value>) -> Setting<'a> {
        let node = self.fill_in(key, default.into()).clone();
        self.setting(key, node)
    }

    pub fn or_list<T: Into<Value>>(
        &mut self,
        key: &str,
        default: impl IntoIterator<Item = T>,
    ) -> Setting<'a> {
        let items = default
            .into_iter()
            .map(|item| self.origin.holding(item.into()));
        self.or(key, Value::List(items.collect()))
    }

    /// Refuses more than `most` of `keys`. If `--set` gives that many, they displace the file's.
    pub fn at_most(&mut self, most: usize, keys: &[&str]) -> Result<()> {
        let is_rival = |entry: &Entry| keys.contains(&&*entry.key);
        let is_override = |entry: &Entry| entry.node.origin.is_override;
        if self
            .entries
            .iter()
            .filter(|entry| is_rival(entry) && is_override(entry))
            .count()
            >= most
        {
            self.entries
                .retain(|entry| !is_rival(entry) || is_override(entry));
        }
        let Some(extra) = self
            .entries
            .iter()
            .filter(|entry| is_rival(entry))
            .nth(most)
        else {
            return Ok(());
        };
        let problem = format!("[{}] takes only {most} of {}", self.name, keys.join(", "));
        Err(extra.node.error(problem).help(if is_override(extra) {
            format!("give exactly {most} of them with --set, to replace those of the file")
        } else {
            "remove one".to_owned()
        }))
    }

    /// Changes what the filled-in case says for `key`.
    pub fn rewrite(&mut self, key: &str, value: Value) {
        if let Some(node) = self.mark_used(key) {
            node.value = value;
        }
    }

    fn mark_used(&mut self, key: &str) -> Option<&mut Node> {
        let entry = self.entries.iter_mut().find(|entry| entry.key == key)?;
        entry.used = true;
        Some(&mut entry.node)
    }

    fn fill_in(&mut self, key: &str, default: Value) -> &mut Node {
        let entry = Entry::find_or_add(self.entries, key, self.origin.holding(default));
        entry.used = true;
        &mut entry.node
    }

    fn setting(&self, key: &str, node: Node) -> Setting<'a> {
        Setting {
            name: qualified(&self.name, key),
            node,
            scope: self.scope,
        }
    }
}
