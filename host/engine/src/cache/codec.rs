//! Compresses a watch's objects against a dictionary made of its first ones.

use std::{
    cell::RefCell,
    sync::{Arc, OnceLock},
};

use parking_lot::Mutex;
use zstd::zstd_safe::{CCtx, CDict, DCtx, DDict, compress_bound, zstd_sys};

/// The first level that leaves literals as they are. Coding them would cost every read more than it saves memory.
const LEVEL: i32 = -1;
const DICTIONARY_SIZE: usize = 32 << 10;
/// The first objects are the dictionary's text, and those that follow give its statistics. A watch with less than this
/// has none, which would cost more than it saved.
const LEARNT_FROM: usize = 3 * DICTIONARY_SIZE;
/// The most that one object adds to a dictionary. A larger one is compressed even without.
const SAMPLE_SIZE: usize = 8 << 10;

thread_local! {
    static COMPRESSOR: RefCell<CCtx<'static>> = RefCell::new(CCtx::create());
    static DECOMPRESSOR: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
}

#[derive(Default)]
pub(super) struct Codec {
    samples: Mutex<(Vec<u8>, Vec<usize>)>,
    dictionary: OnceLock<Arc<Dictionary>>,
}

struct Dictionary {
    compress: CDict<'static>,
    decompress: DDict<'static>,
}

/// Bytes at rest. They are compressed if, and only if, they are shorter than `length`.
pub(super) struct Packed {
    bytes: Box<[u8]>,
    length: u32,
    dictionary: Option<Arc<Dictionary>>,
}

impl Codec {
    /// `is_new` keeps the many versions of one object from filling the sample.
    pub fn pack(&self, plain: &[u8], is_new: bool) -> Packed {
        if is_new && self.dictionary.get().is_none() {
            self.learn(plain);
        }
        let dictionary = self.dictionary.get();
        let mut packed = Vec::new();
        if dictionary.is_some() || plain.len() > SAMPLE_SIZE {
            packed.reserve(compress_bound(plain.len()));
            // A failure leaves `packed` empty, and the bytes are kept plain.
            _ = COMPRESSOR.with_borrow_mut(|context| match dictionary {
                Some(dictionary) => context.compress_using_cdict(&mut packed, plain, &dictionary.compress),
                None => context.compress(&mut packed, plain, LEVEL),
            });
        }
        let bytes = if (1..plain.len()).contains(&packed.len()) { &packed } else { plain };
        Packed { bytes: bytes.into(), length: plain.len() as u32, dictionary: dictionary.cloned() }
    }

    fn learn(&self, plain: &[u8]) {
        let (mut samples, sample) = (self.samples.lock(), &plain[..plain.len().min(SAMPLE_SIZE)]);
        let (bytes, lengths) = &mut *samples;
        lengths.extend((bytes.len() >= DICTIONARY_SIZE).then_some(sample.len()));
        bytes.extend_from_slice(sample);
        if bytes.len() >= LEARNT_FROM {
            let (bytes, lengths) = std::mem::take(&mut *samples);
            let whole = with_tables(&bytes, &lengths);
            _ = self.dictionary.set(Arc::new(Dictionary {
                compress: CDict::create(&whole, LEVEL),
                decompress: DDict::create(&whole),
            }));
        }
    }
}

/// A dictionary of the start of `bytes`, with entropy tables for the samples of these `lengths` that end it. Without the
/// tables each object has its own, and building them takes longer than the rest of decompressing it. zstd's safe wrapper
/// has only the trainer, which searches for the text too and is far slower.
fn with_tables(bytes: &[u8], lengths: &[usize]) -> Vec<u8> {
    let (text, samples) = bytes.split_at(bytes.len() - lengths.iter().sum::<usize>());
    let mut whole = vec![0; text.len() + 1024];
    #[allow(unsafe_code)]
    // SAFETY: each pointer comes with the length of its slice, and `lengths` add up to that of `samples`.
    let length = unsafe {
        zstd_sys::ZDICT_finalizeDictionary(
            whole.as_mut_ptr().cast(),
            whole.len(),
            text.as_ptr().cast(),
            text.len(),
            samples.as_ptr().cast(),
            lengths.as_ptr(),
            lengths.len() as u32,
            zstd_sys::ZDICT_params_t { compressionLevel: LEVEL, notificationLevel: 0, dictID: 1 },
        )
    };
    // An error is a huge length, and the text alone is a dictionary too.
    whole.get(..length).unwrap_or(text).into()
}

impl Packed {
    pub fn unpack(&self) -> Vec<u8> {
        if self.bytes.len() == self.length as usize {
            return self.bytes.to_vec();
        }
        let mut plain = Vec::with_capacity(self.length as usize);
        let unpacked = DECOMPRESSOR.with_borrow_mut(|context| match &self.dictionary {
            Some(dictionary) => context.decompress_using_ddict(&mut plain, &self.bytes, &dictionary.decompress),
            None => context.decompress(&mut plain, &self.bytes),
        });
        unpacked.expect("what this process compressed decompresses");
        plain
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_come_back_as_they_were_before_and_after_the_dictionary() {
        let (codec, mut random) = (Codec::default(), fastrand::Rng::with_seed(5));
        let mut texts: Vec<_> =
            (0..1500).map(|_| crate::scan::tests::any_value(&mut random, 5).to_string().into_bytes()).collect();
        texts.extend([vec![], (0..9000).map(|_| random.u8(..)).collect()]);
        let packed: Vec<_> = texts.iter().map(|text| codec.pack(text, true)).collect();
        assert!(packed[0].dictionary.is_none() && packed[1499].dictionary.is_some());
        assert_eq!(packed.iter().map(Packed::unpack).collect::<Vec<_>>(), texts);
    }
}
