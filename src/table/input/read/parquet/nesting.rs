//! Nested values, put together from the levels of their leaves as the Parquet format describes.

use std::ops::Range;

use parquet::basic::{ConvertedType, Repetition};
use parquet::errors::Result;
use parquet::schema::types::Type as Field;

use super::leaf::Leaf;
pub use super::leaf::Value;

/// A field of the schema. It is there, and a list is not empty, from the definition level `defined` on.
pub enum Node {
    Leaf(usize),
    Optional {
        defined: i16,
        leaves: Range<usize>,
        inner: Box<Node>,
    },
    List {
        defined: i16,
        repeated: i16,
        leaves: Range<usize>,
        item: Box<Node>,
    },
    /// A list of keys with their values.
    Map(Box<Node>),
    Group(Vec<(String, Node)>),
}

#[derive(Clone, Copy, Default)]
struct Levels {
    defined: i16,
    repeated: i16,
}

pub fn columns(root: &Field) -> Vec<(String, Node)> {
    members(root, Levels::default(), &mut 0)
}

fn members(group: &Field, levels: Levels, next_leaf: &mut usize) -> Vec<(String, Node)> {
    let member = |field: &Field| (field.name().to_owned(), Node::of(field, levels, next_leaf));
    group.get_fields().iter().map(|field| &**field).map(member).collect()
}

impl Node {
    fn of(field: &Field, above: Levels, next_leaf: &mut usize) -> Self {
        let repetition = field.get_basic_info().repetition();
        let defined = above.defined + i16::from(repetition != Repetition::REQUIRED);
        let repeated = above.repeated + i16::from(repetition == Repetition::REPEATED);
        let first_leaf = *next_leaf;
        let inner = if field.is_primitive() {
            *next_leaf += 1;
            Self::Leaf(first_leaf)
        } else {
            Self::annotated(field, members(field, Levels { defined, repeated }, next_leaf))
        };
        let leaves = first_leaf..*next_leaf;
        match repetition {
            // A group with no fields has no levels to tell by.
            _ if leaves.is_empty() => inner,
            Repetition::REQUIRED => inner,
            Repetition::OPTIONAL => Self::Optional { defined, leaves, inner: inner.into() },
            Repetition::REPEATED => Self::List { defined, repeated, leaves, item: inner.into() },
        }
    }

    /// A list or a map is stored as a group around one repeated field.
    fn annotated(group: &Field, mut members: Vec<(String, Self)>) -> Self {
        let [(name, Self::List { item, .. })] = &mut members[..] else {
            return Self::Group(members);
        };
        match (group.get_basic_info().converted_type(), &mut **item) {
            (ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE, Self::Group(_)) => {
                Self::Map(members.remove(0).1.into())
            }
            (ConvertedType::LIST, inner) => {
                // In older files, a group of these names is the item itself.
                let is_item = name == "array" || name.ends_with("_tuple");
                if let Self::Group(fields) = inner
                    && fields.len() == 1
                    && !is_item
                {
                    *inner = fields.remove(0).1;
                }
                members.remove(0).1
            }
            _ => Self::Group(members),
        }
    }

    /// The leaf of a plain value or of a list of them, and whether it is a list.
    pub fn as_flat(&self) -> Option<(usize, bool)> {
        match self {
            Self::Leaf(leaf) => Some((*leaf, false)),
            Self::Optional { inner, .. } => inner.as_flat(),
            Self::List { item, .. } => match item.as_flat()? {
                (leaf, false) => Some((leaf, true)),
                (_, true) => None,
            },
            Self::Map(_) | Self::Group(_) => None,
        }
    }

    pub fn read(&self, all: &mut [Leaf]) -> Result<Value> {
        Ok(match self {
            Self::Leaf(leaf) => all[*leaf].take()?,
            Self::Optional { defined, leaves, inner } => {
                if skip_absent(&mut all[leaves.clone()], *defined)? {
                    return Ok(Value::Null);
                }
                inner.read(all)?
            }
            Self::List { defined, repeated, leaves, item } => {
                let mut items = Vec::new();
                let mut goes_on = !skip_absent(&mut all[leaves.clone()], *defined)?;
                while goes_on {
                    items.push(item.read(all)?);
                    goes_on = all[leaves.start].repetition() >= *repeated;
                }
                Value::List(items)
            }
            Self::Map(entries) => {
                let Value::List(entries) = entries.read(all)? else { return Ok(Value::Null) };
                Value::Object(entries.into_iter().filter_map(key_and_value).collect())
            }
            Self::Group(members) => {
                let member = |(name, node): &(String, Self)| Ok((name.clone(), node.read(all)?));
                Value::Object(members.iter().map(member).collect::<Result<_>>()?)
            }
        })
    }
}

/// What is absent takes one entry in each of its leaves. Returns whether it was.
fn skip_absent(leaves: &mut [Leaf], defined: i16) -> Result<bool> {
    let is_absent = leaves[0].definition()? < defined;
    if is_absent {
        leaves.iter_mut().try_for_each(|leaf| leaf.take().map(drop))?;
    }
    Ok(is_absent)
}

fn key_and_value(entry: Value) -> Option<(String, Value)> {
    let Value::Object(members) = entry else { return None };
    let mut members = members.into_iter().map(|(_, value)| value);
    let key = members.next()?;
    let key = key.as_text().map_or_else(|| key.to_json(), str::to_owned);
    Some((key, members.next().unwrap_or(Value::Null)))
}
