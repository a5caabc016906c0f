//! The name in a certificate that has already been verified.

use tokio_rustls::rustls::pki_types::CertificateDer;

/// The object identifier 2.5.4.3.
const COMMON_NAME: &[u8] = &[0x55, 4, 3];

/// A subject is a series of sets of attributes, each an identifier and a value.
pub fn common_name(certificate: &CertificateDer) -> Option<Vec<u8>> {
    let certificate = webpki::EndEntityCert::try_from(certificate).ok()?;
    elements(certificate.subject()).flat_map(elements).find_map(|attribute| {
        let mut parts = elements(attribute);
        (parts.next()? == COMMON_NAME).then(|| parts.next().map(Vec::from))?
    })
}

/// The contents of each DER element: a tag, a length, and that many bytes.
fn elements(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let len = match rest.split_off(..2)?[1] {
            short @ ..0x80 => short.into(),
            long => {
                let digits = rest.split_off(..usize::from(long - 0x80))?;
                digits.iter().fold(0, |len, byte| len << 8 | usize::from(*byte))
            }
        };
        rest.split_off(..len)
    })
}
