//! What each `sslmode` checks of the server's certificate.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::store::error::{StoreError, Stored};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Check {
    Nothing,
    Authority,
    AuthorityAndName,
}

/// `identity` names the files of the client's certificate and of its key.
pub(super) fn connector(
    check: Check,
    authority: Option<String>,
    identity: Option<(String, String)>,
) -> Stored<MakeRustlsConnect> {
    let mut roots = RootCertStore::empty();
    if check != Check::Nothing {
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        for certificate in authority.map_or(Ok(Vec::new()), |it| pem("sslrootcert", &it))? {
            roots.add(certificate)?;
        }
    }
    #[allow(
        deprecated,
        reason = "the other provider, aws-lc, is far slower to build"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let algorithms = provider.signature_verification_algorithms;
    let config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Verifier {
            check,
            roots,
            algorithms,
        }));
    Ok(MakeRustlsConnect::new(match identity {
        Some((chain, key)) => {
            let key = pem::<PrivateKeyDer>("sslkey", &key)?.swap_remove(0);
            config.with_client_auth_cert(pem("sslcert", &chain)?, key)?
        }
        None => config.with_no_client_auth(),
    }))
}

/// Never empty. `source` is a file's path, or else its text.
fn pem<T: PemObject>(parameter: &str, source: &str) -> Stored<Vec<T>> {
    let found: Result<Vec<T>, _> = match source.trim_start().starts_with("-----BEGIN") {
        true => T::pem_slice_iter(source.as_bytes()).collect(),
        false => T::pem_file_iter(source).and_then(Iterator::collect),
    };
    let why = match found {
        Ok(found) if !found.is_empty() => return Ok(found),
        Ok(_) => "it holds no such PEM item".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(StoreError::Unusable(format!(
        "can't read `{parameter}`: {why}"
    )))
}

#[derive(Debug)]
struct Verifier {
    check: Check,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.check != Check::Nothing {
            let (own, algorithms) = (ParsedCertificate::try_from(own)?, self.algorithms.all);
            verify_server_cert_signed_by_trust_anchor(&own, &self.roots, chain, now, algorithms)?;
            if self.check == Check::AuthorityAndName {
                verify_server_name(&own, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, own, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, own, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
