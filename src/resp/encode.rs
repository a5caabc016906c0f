//! Headers and bulk strings as bytes, for replies and requests alike. The short ones are written
//! with a store or two of a fixed size, which takes no call to `memcpy`.

use crate::text::eight_digits;

#[inline(always)]
pub fn push_header(out: &mut Vec<u8>, kind: u8, number: usize) {
    let digit = |value: usize| b'0' + value as u8;
    match number {
        0..10 => out.extend_from_slice(&[kind, digit(number), b'\r', b'\n']),
        10..100 => {
            out.extend_from_slice(&[kind, digit(number / 10), digit(number % 10), b'\r', b'\n'])
        }
        _ => push_long_header(out, kind, number),
    }
}

/// Appends a head, a body and a line break with one store. Each part is given as little-endian
/// bytes and how many of them count.
#[inline(always)]
pub fn push_word(out: &mut Vec<u8>, (head, head_len): (u32, usize), (body, len): (u64, usize)) {
    let line = u128::from(body) | u128::from(u16::from_le_bytes(*b"\r\n")) << (8 * len);
    let end = out.len() + head_len + len + 2;
    out.extend_from_slice(&(u128::from(head) | line << (8 * head_len)).to_le_bytes());
    out.truncate(end);
}

/// For a length of one digit.
#[inline(always)]
pub fn short_bulk_header(len: usize) -> (u32, usize) {
    (u32::from_le_bytes([b'$', b'0' + len as u8, b'\r', b'\n']), 4)
}

fn push_long_header(out: &mut Vec<u8>, kind: u8, number: usize) {
    if number < 100_000_000 {
        return push_word(out, (kind.into(), 1), eight_digits(number as u32));
    }
    out.push(kind);
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    out.extend_from_slice(b"\r\n");
}

#[inline(always)]
pub fn push_bulk(out: &mut Vec<u8>, value: &[u8]) {
    // Most members and keys are this long. Two fixed copies that overlap need no call.
    if let (Some(head), Some(tail), ..=16) =
        (value.first_chunk::<8>(), value.last_chunk::<8>(), value.len())
    {
        let (start, len) = (out.len(), value.len());
        let (header, header_len) = match len as u8 {
            ones @ ..10 => ([b'$', b'0' + ones, b'\r', b'\n', 0], 4),
            teens => ([b'$', b'1', b'0' + teens - 10, b'\r', b'\n'], 5),
        };
        out.extend_from_slice(&[0; 24]);
        let room = &mut out[start..][..24];
        room[..5].copy_from_slice(&header);
        room[header_len..][..8].copy_from_slice(head);
        room[header_len + len - 8..][..8].copy_from_slice(tail);
        room[header_len + len..][..2].copy_from_slice(b"\r\n");
        return out.truncate(start + header_len + len + 2);
    }
    if let (Some(head), Some(tail), len @ ..8) =
        (value.first_chunk(), value.last_chunk(), value.len())
    {
        let [head, tail] = [head, tail].map(|bytes| u64::from(u32::from_le_bytes(*bytes)));
        return push_word(out, short_bulk_header(len), (head | tail << (8 * (len - 4)), len));
    }
    push_header(out, b'$', value.len());
    out.extend_from_slice(value);
    out.extend_from_slice(b"\r\n");
}
