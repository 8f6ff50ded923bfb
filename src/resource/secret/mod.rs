//! Which values are secret. That is decided once, where a value enters, and travels with it as its
//! [`Exposure`](crate::yaml::Exposure).
//!
//! | Module | Job |
//! |---|---|
//! | `marks` | setting and finding marks; the values of a Secret |
//! | `credentials` | values that are secret by their name or form |
//! | `masking` | following secrets through a template, by running it again without them |

mod credentials;
mod marks;
mod masking;

pub(crate) use credentials::{
    has_credential, has_url_with_password, is_password_name, mark_credential, mark_credential_at, mark_credentials,
    mark_dotted_credentials,
};
pub(crate) use marks::{
    decode, decode_text, encode, exposure_with_keys, is_all_open, key_exposure, mark_ciphertexts, mark_values,
    restrict, restricted_fields,
};
pub(crate) use masking::{
    STAND_INS, TemplateInputs, mark_differences, mask, masked, reopen_unchanged, without_secrets,
};
