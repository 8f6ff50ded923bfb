//! Positions in a catalog, as types that cannot be mixed up.

use index_vec::{IndexVec, define_index_type};

define_index_type! {
    pub(crate) struct ObjectId = u32;
}

define_index_type! {
    pub(crate) struct UnitIndex = u32;
}

pub(crate) type ByObject<T> = IndexVec<ObjectId, T>;
pub(crate) type ByUnit<T> = IndexVec<UnitIndex, T>;
