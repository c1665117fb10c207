//! A CGNS file as a tree of nodes, through the `cgio` layer of the CGNS library.
//!
//! That layer reads both containers and files of any version. The library is loaded when a file needs
//! it, so that Eider builds and starts without it.

use std::ffi::{CStr, CString, c_char, c_double, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::LazyLock;

use bytemuck::Pod;
use libloading::Library;

use crate::error::{Error, Result};
use crate::mesh::file::scanner::decode;

/// Values that are read at once. Tests have small meshes.
const RUN: i64 = if cfg!(test) { 7 } else { 1 << 20 };
/// Arrays that are read whole are lists of a boundary's size, or one coordinate of a structured block.
const MOST_BYTES: i64 = 1 << 33;

type Id = c_double;
/// The library's sizes have 32 or 64 bits, as it was built. On a little-endian machine, one below 2^31 reads as either.
type Size = *const i64;
const _: () = assert!(cfg!(target_endian = "little"));

struct Calls {
    open_file: unsafe extern "C" fn(*const c_char, c_int, c_int, *mut c_int) -> c_int,
    close_file: unsafe extern "C" fn(c_int) -> c_int,
    error_message: unsafe extern "C" fn(*mut c_char) -> c_int,
    get_root_id: unsafe extern "C" fn(c_int, *mut Id) -> c_int,
    number_children: unsafe extern "C" fn(c_int, Id, *mut c_int) -> c_int,
    children_ids: unsafe extern "C" fn(c_int, Id, c_int, c_int, *mut c_int, *mut Id) -> c_int,
    get_name: GetText,
    get_label: GetText,
    get_data_type: GetText,
    get_data_size: unsafe extern "C" fn(c_int, Id, *mut i64) -> c_int,
    get_dimensions: unsafe extern "C" fn(c_int, Id, *mut c_int, *mut i64) -> c_int,
    reads: Reads,
    _library: Library,
}

/// Version 4 has only the calls that take a type. Before it, those read no ADF.
enum Reads {
    Typed(
        unsafe extern "C" fn(c_int, Id, *const c_char, *mut c_void) -> c_int,
        unsafe extern "C" fn(
            c_int,
            Id,
            Size,
            Size,
            Size,
            *const c_char,
            c_int,
            Size,
            Size,
            Size,
            Size,
            *mut c_void,
        ) -> c_int,
    ),
    Untyped(
        unsafe extern "C" fn(c_int, Id, *mut c_void) -> c_int,
        unsafe extern "C" fn(
            c_int,
            Id,
            Size,
            Size,
            Size,
            c_int,
            Size,
            Size,
            Size,
            Size,
            *mut c_void,
        ) -> c_int,
    ),
}

type GetText = unsafe extern "C" fn(c_int, Id, *mut c_char) -> c_int;

static CALLS: LazyLock<Option<Calls>> = LazyLock::new(|| {
    let versions = ["", ".4.5", ".4.4", ".4.3", ".4.2", ".4.1", ".3.4"];
    // SAFETY: the library's constructors are its own affair, and the types are those of `cgns_io.h`.
    unsafe {
        let library = versions
            .iter()
            .find_map(|version| Library::new(format!("libcgns.so{version}")).ok())?;
        let reads = match (
            library.get(b"cgio_read_all_data"),
            library.get(b"cgio_read_data"),
        ) {
            (Ok(all), Ok(part)) => Reads::Untyped(*all, *part),
            _ => Reads::Typed(
                *library.get(b"cgio_read_all_data_type").ok()?,
                *library.get(b"cgio_read_data_type").ok()?,
            ),
        };
        macro_rules! calls {
            ($($name:ident)*) => { Calls { $($name: *library.get(concat!("cgio_", stringify!($name)).as_bytes()).ok()?,)* reads, _library: library } };
        }
        Some(
            calls!(open_file close_file error_message get_root_id number_children children_ids get_name get_label get_data_type get_data_size get_dimensions),
        )
    }
});

pub(super) struct File {
    calls: &'static Calls,
    number: c_int,
}

#[derive(Clone)]
pub(super) struct Node<'a> {
    file: &'a File,
    id: Id,
    pub name: String,
    pub label: String,
    /// From the root, for messages.
    path: String,
}

impl Calls {
    /// Neither this library nor the HDF5 under it may be entered by two threads.
    fn call(&self, call: impl FnOnce(&Self) -> c_int) -> Result<()> {
        hdf5::sync::sync(|| {
            if call(self) == 0 {
                return Ok(());
            }
            // SAFETY: a message has at most 80 bytes.
            let cause = text(|buffer| unsafe { (self.error_message)(buffer) });
            Err(
                Error::input(format!("the CGNS library cannot read the file: {cause}"))
                    .help("it was cut short or damaged: copy or export it again"),
            )
        })
    }
}

/// What the library writes into a buffer that is longer than any of its names and messages.
fn text(write: impl FnOnce(*mut c_char) -> c_int) -> String {
    let mut buffer = [0_u8; 256];
    write(buffer.as_mut_ptr().cast());
    decode(
        CStr::from_bytes_until_nul(&buffer)
            .unwrap_or_default()
            .to_bytes()
            .trim_ascii(),
    )
}

impl File {
    pub fn open(path: &Path) -> Result<Self> {
        let calls = CALLS.as_ref().ok_or_else(|| {
            Error::input("a CGNS file needs the CGNS library, version 3.4 or later, which was not found")
                .help("install Debian's libcgns-dev or conda-forge's cgns, or add its folder to LD_LIBRARY_PATH")
        })?;
        let (path, mut number) = (
            CString::new(path.as_os_str().as_bytes()).unwrap_or_default(),
            0,
        );
        // SAFETY: the zeros ask for reading, and for whichever container the file has.
        calls.call(|calls| unsafe { (calls.open_file)(path.as_ptr(), 0, 0, &mut number) })?;
        Ok(Self { calls, number })
    }

    pub fn root(&self) -> Result<Node<'_>> {
        let mut id = 0.0;
        // SAFETY: the file is open.
        self.calls
            .call(|calls| unsafe { (calls.get_root_id)(self.number, &mut id) })?;
        Ok(Node {
            file: self,
            id,
            name: String::new(),
            label: String::new(),
            path: String::new(),
        })
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: the file is open, and no node outlives it.
        self.calls
            .call(|calls| unsafe { (calls.close_file)(self.number) })
            .ok();
    }
}

/// The number of values in a node, their type, and whether they are in one dimension.
struct Extent {
    count: i64,
    kind: CString,
    is_line: bool,
}

impl<'a> Node<'a> {
    pub fn error(&self, problem: impl std::fmt::Display) -> Error {
        Error::input(format!("{problem}, in the node {:?}", self.path))
            .help("check the file with cgnscheck, or export it again")
    }

    fn text_of(&self, id: Id, get: GetText) -> Result<String> {
        let mut outcome = Ok(());
        let found = text(|buffer| {
            // SAFETY: the node is in the open file, and a name has at most 32 bytes.
            outcome = self
                .file
                .calls
                .call(|_| unsafe { get(self.file.number, id, buffer) });
            0
        });
        outcome.map(|()| found)
    }

    pub fn children(&self) -> Result<Vec<Self>> {
        const MOST_CHILDREN: c_int = 1 << 20;
        let (calls, file, mut count) = (self.file.calls, self.file.number, 0);
        // SAFETY: the node is in the open file.
        calls.call(|calls| unsafe { (calls.number_children)(file, self.id, &mut count) })?;
        if !(0..=MOST_CHILDREN).contains(&count) {
            return Err(self.error(format!(
                "there are {count} children, beyond the limit of {MOST_CHILDREN}"
            )));
        }
        let mut ids = vec![0.0; count as usize];
        if count > 0 {
            // SAFETY: it writes no more ids than it is told that there is room for.
            calls.call(|calls| unsafe {
                (calls.children_ids)(file, self.id, 1, count, &mut count, ids.as_mut_ptr())
            })?;
        }
        let child = |id: Id| {
            let name = self.text_of(id, calls.get_name)?;
            Ok(Self {
                file: self.file,
                id,
                label: self.text_of(id, calls.get_label)?,
                path: format!("{}/{name}", self.path),
                name,
            })
        };
        ids.into_iter().take(count as usize).map(child).collect()
    }

    pub fn labelled(&self, label: &str) -> Result<Vec<Self>> {
        Ok(self
            .children()?
            .into_iter()
            .filter(|child| child.label == label)
            .collect())
    }

    pub fn child(&self, name: &str) -> Result<Option<Self>> {
        Ok(self
            .children()?
            .into_iter()
            .find(|child| child.name == name))
    }

    pub fn require(&self, name: &str) -> Result<Self> {
        self.child(name)?
            .ok_or_else(|| self.error(format!("there is no {name}")))
    }

    fn extent(&self) -> Result<Extent> {
        let (calls, file, kind) = (
            self.file.calls,
            self.file.number,
            self.text_of(self.id, self.file.calls.get_data_type)?,
        );
        let width = match kind.as_str() {
            "I8" | "R8" => 8,
            "I4" | "R4" => 4,
            "C1" => 1,
            _ => {
                return Ok(Extent {
                    count: 0,
                    kind: CString::default(),
                    is_line: false,
                });
            }
        };
        let (mut bytes, mut dimensions, mut sizes) = (0, 0, [0; 12]);
        // SAFETY: the node is in the open file, and has at most 12 dimensions.
        calls.call(|calls| unsafe {
            (calls.get_data_size)(file, self.id, &mut bytes)
                | (calls.get_dimensions)(file, self.id, &mut dimensions, sizes.as_mut_ptr())
        })?;
        let is_line = dimensions == 1;
        if bytes < 0 || !is_line && bytes > MOST_BYTES {
            return Err(self.error(format!("an array passes the limit of {MOST_BYTES} bytes")));
        }
        Ok(Extent {
            count: bytes / width,
            kind: CString::new(kind).unwrap_or_default(),
            is_line,
        })
    }

    /// Some values from `first` on, or all of an array of several dimensions. `T` must be the node's own type.
    fn read<T: Pod>(&self, extent: &Extent, first: i64) -> Result<Vec<T>> {
        let count = if extent.is_line {
            RUN.min(extent.count - first)
        } else {
            extent.count
        };
        let mut values = Vec::new();
        values
            .try_reserve_exact(count as usize)
            .map_err(|_| self.error("an array is too large for the memory"))?;
        values.resize(count as usize, T::zeroed());
        let (file, kind, data) = (
            self.file.number,
            extent.kind.as_ptr(),
            values.as_mut_ptr().cast(),
        );
        // SAFETY: there is room for `count` values of the node's type.
        self.file.calls.call(|calls| unsafe {
            let (id, from, to) = (self.id, &(first + 1), &(first + count));
            match (&calls.reads, extent.is_line) {
                (Reads::Typed(_, part), true) => part(
                    file, id, from, to, &1, kind, 1, &count, &1, &count, &1, data,
                ),
                (Reads::Untyped(_, part), true) => {
                    part(file, id, from, to, &1, 1, &count, &1, &count, &1, data)
                }
                (Reads::Typed(all, _), false) => all(file, id, kind, data),
                (Reads::Untyped(all, _), false) => all(file, id, data),
            }
        })?;
        Ok(values)
    }

    fn values<T: 'a>(
        &self,
        read: fn(&Self, &Extent, i64) -> Result<Vec<T>>,
    ) -> Result<Values<'a, T>> {
        Ok(Values {
            extent: self.extent()?,
            node: self.clone(),
            read,
            done: 0,
            ahead: Vec::new().into_iter(),
        })
    }

    pub fn integers(&self) -> Result<Values<'a, i64>> {
        self.values(|node, extent, first| match extent.kind.to_bytes() {
            b"I8" => node.read(extent, first),
            b"I4" => Ok(node
                .read::<i32>(extent, first)?
                .into_iter()
                .map(i64::from)
                .collect()),
            _ => Err(node.error("the values are not whole numbers")),
        })
    }

    pub fn reals(&self) -> Result<Values<'a, f64>> {
        self.values(|node, extent, first| match extent.kind.to_bytes() {
            b"R8" => node.read(extent, first),
            b"R4" => Ok(node
                .read::<f32>(extent, first)?
                .into_iter()
                .map(f64::from)
                .collect()),
            _ => Err(node.error("the values are not real numbers")),
        })
    }

    pub fn text(&self) -> Result<String> {
        let bytes = self.values::<u8>(|node, extent, first| match extent.kind.to_bytes() {
            b"C1" => node.read(extent, first),
            _ => Err(node.error("the value is not text")),
        });
        Ok(decode(&bytes?.all()?).trim_matches([' ', '\0']).to_owned())
    }

    /// That of a child, if there is one.
    pub fn text_in(&self, name: &str) -> Result<Option<String>> {
        self.child(name)?.map(|child| child.text()).transpose()
    }
}

/// A node's values, which are read a run at a time so that no rank holds them all.
pub(super) struct Values<'a, T> {
    node: Node<'a>,
    extent: Extent,
    read: fn(&Node<'a>, &Extent, i64) -> Result<Vec<T>>,
    done: i64,
    ahead: std::vec::IntoIter<T>,
}

impl<T> Values<'_, T> {
    pub fn count(&self) -> u64 {
        self.extent.count as u64
    }

    pub fn is_single_precision(&self) -> bool {
        self.extent.kind.to_bytes() == b"R4"
    }

    pub fn next(&mut self) -> Result<T> {
        if self.ahead.len() == 0 && self.done < self.extent.count {
            self.ahead = (self.read)(&self.node, &self.extent, self.done)?.into_iter();
            self.done += self.ahead.len() as i64;
        }
        self.ahead
            .next()
            .ok_or_else(|| self.node.error("an array ends early"))
    }

    pub fn take<const N: usize>(mut self) -> Result<[T; N]> {
        let values: Vec<_> = (0..N).map(|_| self.next()).collect::<Result<_>>()?;
        values
            .try_into()
            .map_err(|_| self.node.error("an array ends early"))
    }

    pub fn all(mut self) -> Result<Vec<T>> {
        (0..self.count()).map(|_| self.next()).collect()
    }
}
