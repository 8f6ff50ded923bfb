//! Runs an environment's ValidatingAdmissionPolicies on its objects.
//!
//! | Module | Job |
//! |---|---|
//! | `known` | the policies, bindings, params and Namespaces that are in sight |
//! | `policy` | one compiled policy |
//! | `matching` | whether a policy or a binding applies to a request |
//! | `request` | what an expression sees of one object |
//! | `admission` | the bindings, and what they say of an object |

mod admission;
mod known;
mod matching;
mod policy;
mod request;

pub(super) use admission::Admission;
