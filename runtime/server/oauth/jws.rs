//! A signed token, and the public keys that may have signed it.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use ring::signature::{
    self, RsaParameters, RsaPublicKeyComponents, UnparsedPublicKey, VerificationAlgorithm,
};
use serde_json::Value;

const LONGEST_TOKEN: usize = 32 << 10;

/// Nothing in it can be believed before [`is_signed_by`](Self::is_signed_by).
pub(super) struct Jws<'a> {
    pub header: Value,
    pub claims: Value,
    signed: &'a str,
    signature: Vec<u8>,
}

/// There is none with a shared secret, so a public key can't be used as one.
#[derive(Clone, Copy)]
pub(super) enum Algorithm {
    Rsa(&'static RsaParameters),
    /// With the name of its curve.
    Curve(&'static str, &'static dyn VerificationAlgorithm),
}

pub(super) struct Key {
    id: Option<String>,
    algorithm: Option<String>,
    material: Material,
}

enum Material {
    Rsa(RsaPublicKeyComponents<Vec<u8>>),
    Point { curve: String, bytes: Vec<u8> },
}

fn decoded(text: &str) -> Option<Vec<u8>> {
    BASE64_URL_SAFE_NO_PAD.decode(text).ok()
}

impl<'a> Jws<'a> {
    pub fn read(token: &'a str) -> Option<Self> {
        let (signed, signature) = token
            .rsplit_once('.')
            .filter(|_| token.len() <= LONGEST_TOKEN)?;
        let (header, claims) = signed.split_once('.')?;
        let object = |part| {
            serde_json::from_slice(&decoded(part)?)
                .ok()
                .filter(Value::is_object)
        };
        Some(Self {
            header: object(header)?,
            claims: object(claims)?,
            signed,
            signature: decoded(signature)?,
        })
    }

    /// `None` too if the header has extensions that must be understood.
    pub fn algorithm(&self) -> Option<Algorithm> {
        Some(
            match self.header["alg"]
                .as_str()
                .filter(|_| self.header.get("crit").is_none())?
            {
                "RS256" => Algorithm::Rsa(&signature::RSA_PKCS1_2048_8192_SHA256),
                "RS384" => Algorithm::Rsa(&signature::RSA_PKCS1_2048_8192_SHA384),
                "RS512" => Algorithm::Rsa(&signature::RSA_PKCS1_2048_8192_SHA512),
                "PS256" => Algorithm::Rsa(&signature::RSA_PSS_2048_8192_SHA256),
                "PS384" => Algorithm::Rsa(&signature::RSA_PSS_2048_8192_SHA384),
                "PS512" => Algorithm::Rsa(&signature::RSA_PSS_2048_8192_SHA512),
                "ES256" => Algorithm::Curve("P-256", &signature::ECDSA_P256_SHA256_FIXED),
                "ES384" => Algorithm::Curve("P-384", &signature::ECDSA_P384_SHA384_FIXED),
                "EdDSA" | "Ed25519" => Algorithm::Curve("Ed25519", &signature::ED25519),
                _ => return None,
            },
        )
    }

    pub fn is_signed_by(&self, key: &Key, algorithm: Algorithm) -> bool {
        let agrees = |name, own: &Option<String>| {
            self.header
                .get(name)
                .zip(own.as_ref())
                .is_none_or(|(given, own)| given == own)
        };
        let (message, signature) = (self.signed.as_bytes(), &self.signature);
        agrees("kid", &key.id)
            && agrees("alg", &key.algorithm)
            && match (&key.material, algorithm) {
                (Material::Rsa(key), Algorithm::Rsa(padding)) => {
                    key.verify(padding, message, signature).is_ok()
                }
                (Material::Point { curve, bytes }, Algorithm::Curve(own, algorithm)) => {
                    curve == own
                        && UnparsedPublicKey::new(algorithm, bytes)
                            .verify(message, signature)
                            .is_ok()
                }
                (Material::Rsa(_), Algorithm::Curve(..))
                | (Material::Point { .. }, Algorithm::Rsa(_)) => false,
            }
    }
}

impl Key {
    /// `None` for a JWK that is not for signatures, or of an unknown kind.
    pub fn read(jwk: &Value) -> Option<Self> {
        let text = |name| jwk[name].as_str().map(str::to_owned);
        let bytes = |name| decoded(jwk[name].as_str()?.trim_end_matches('='));
        // Some issuers write a sign byte.
        let integer = |name| Some(bytes(name)?.into_iter().skip_while(|it| *it == 0).collect());
        let material = match jwk["kty"].as_str()? {
            "RSA" => Material::Rsa(RsaPublicKeyComponents {
                n: integer("n")?,
                e: integer("e")?,
            }),
            "EC" => Material::Point {
                curve: text("crv")?,
                bytes: [vec![4], bytes("x")?, bytes("y")?].concat(),
            },
            "OKP" => Material::Point {
                curve: text("crv")?,
                bytes: bytes("x")?,
            },
            _ => return None,
        };
        let signs = jwk.get("use").is_none_or(|it| it == "sig")
            && jwk["key_ops"]
                .as_array()
                .is_none_or(|it| it.contains(&"verify".into()));
        signs.then(|| Self {
            id: text("kid"),
            algorithm: text("alg"),
            material,
        })
    }
}
