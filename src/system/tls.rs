//! The certificates that a server is checked against, and the one that the client shows.

use std::sync::Arc;

use rustls::CertificateError;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;
use ureq::tls::{Certificate, ClientCert, PrivateKey, RootCerts, TlsConfig};

use super::helm_repositories::Repository;
use crate::diagnostic::{Code, Diagnostic, Origin};

/// Those of `SSL_CERT_FILE` and `SSL_CERT_DIR` if either is set, else the system's.
pub(super) fn system_authorities() -> Vec<Certificate<'static>> {
    let found = rustls_native_certs::load_native_certs();
    found.errors.iter().for_each(|error| tracing::warn!("cannot read trusted certificates: {error}"));
    found.certs.iter().map(owned).collect()
}

fn owned(certificate: &CertificateDer) -> Certificate<'static> {
    Certificate::from_der(certificate).to_owned()
}

fn unusable(file: &str, cause: &str) -> Diagnostic {
    Diagnostic::error(
        Code::InvalidLogin,
        Origin::NONE,
        format!("`{file}`, which helm's repositories.yaml names, {cause}"),
    )
    .with_hint("add the repository again with `helm repo add --force-update`, and give it PEM files")
}

fn certificates(file: &str) -> Result<Vec<CertificateDer<'static>>, Diagnostic> {
    let found = CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    found.ok().filter(|found| !found.is_empty()).ok_or_else(|| unusable(file, "is missing or holds no certificate"))
}

/// `repositories` are those that the user has added at the server.
pub(super) fn config<'r>(
    authorities: &[Certificate<'static>],
    repositories: impl Iterator<Item = &'r Repository>,
) -> Result<TlsConfig, Diagnostic> {
    #[expect(deprecated, reason = "the other provider is a large C library, and the cluster client uses this one")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let (mut config, mut authorities) = (TlsConfig::builder(), authorities.to_vec());
    for repository in repositories {
        if !repository.ca_file.is_empty() {
            authorities.extend(certificates(&repository.ca_file)?.iter().map(owned));
        }
        if !repository.cert_file.is_empty() {
            let (chain, pem) =
                (certificates(&repository.cert_file)?, std::fs::read(&repository.key_file).unwrap_or_default());
            // The client would panic on a key that is not the certificate's.
            let fits = |key| CertifiedKey::from_der(chain.clone(), key, &provider).is_ok();
            let key = PrivateKey::from_pem(&pem).ok().filter(|_| PrivateKeyDer::from_pem_slice(&pem).is_ok_and(fits));
            let key = key.ok_or_else(|| unusable(&repository.key_file, "is not the key of its certificate"))?;
            config =
                config.client_cert(Some(ClientCert::new_with_certs(&chain.iter().map(owned).collect::<Vec<_>>(), key)));
        }
        if repository.skips_verification {
            config = config.disable_verification(true);
        }
    }
    Ok(config.root_certs(RootCerts::from(authorities)).unversioned_rustls_crypto_provider(provider).build())
}

pub(super) fn advice(error: &rustls::Error) -> &'static str {
    match error {
        rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer | CertificateError::BadSignature) => {
            "name your certificate authority's PEM file in SSL_CERT_FILE, or with `helm repo add --ca-file`"
        }
        rustls::Error::InvalidCertificate(CertificateError::Other(_)) => {
            "the server's certificate must be of version 3, and may not be an authority's: make it with `CA:FALSE`"
        }
        rustls::Error::InvalidCertificate(_) => {
            "check the host's name and this machine's clock, or have the certificate renewed"
        }
        rustls::Error::AlertReceived(_) => {
            "it may want a client certificate; give it with `helm repo add --cert-file --key-file`"
        }
        _ => "check the scheme and the port; the server may not speak TLS there",
    }
}
