//! The `.vq` file: a picture as a codebook of blocks and entropy-coded indices. `docs/formats.md` describes it.

use std::io::{Read, Write};
use std::path::Path;

use constriction::stream::Decode;
use constriction::stream::model::DefaultContiguousCategoricalEntropyModel as Model;
use constriction::stream::stack::DefaultAnsCoder as Coder;

use crate::bitmap::Bitmap;
use crate::error::{at, refuse};
use crate::mapped::map;
use crate::{Cause, Error, memory};

/// The bytes that every `.vq` file starts with.
const MAGIC: &[u8] = b"VQSG";
/// The version of the format that is written, and the newest that is read.
const VERSION: u32 = 1;
/// The most codevectors in a file's codebook.
pub const MAX_SIZE: usize = 1 << 16;
/// The longest side of a block.
pub const MAX_BLOCK_SIDE: usize = 64;
/// The probabilities of symbols are whole multiples of one over this total.
const TOTAL: u64 = 1 << 24;
/// The number of symbols that repeat a block: 0 repeats the one to the left, and 1 the one above. Any other symbol is
/// an index plus this number.
const REPEATS: usize = 2;

/// A vector-quantised picture.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Compressed {
    /// The picture's width.
    pub columns: usize,
    /// The picture's height.
    pub rows: usize,
    /// The number of channels: 1 for grey, or 3 for RGB.
    pub channels: usize,
    /// A block's rows and columns.
    pub block: [usize; 2],
    /// The codevectors one after another, each a block in raster order.
    pub codebook: Vec<u8>,
    /// A codevector for each block in raster order. Blocks at the edges may reach past the picture.
    pub indices: Vec<u32>,
    /// The picture's ICC colour profile.
    pub profile: Option<Vec<u8>>,
}

impl Compressed {
    /// The number of blocks in a row of blocks.
    fn across(&self) -> usize {
        self.columns.div_ceil(self.block[1])
    }

    /// The number of values in a block.
    fn dimensions(&self) -> usize {
        self.block[0] * self.block[1] * self.channels
    }

    /// The picture that the codebook and the indices stand for.
    pub fn to_bitmap(&self) -> Bitmap {
        let Self { columns, rows, channels, block: [height, width], .. } = *self;
        let mut values = vec![0; rows * columns * channels];
        for (row, values) in values.chunks_exact_mut(columns * channels).enumerate() {
            let indices = &self.indices[row / height * self.across()..];
            let row_in_block = row % height * width * channels;
            for (out, &index) in values.chunks_mut(width * channels).zip(indices) {
                let start = index as usize * self.dimensions() + row_in_block;
                out.copy_from_slice(&self.codebook[start..][..out.len()]);
            }
        }
        Bitmap { columns, rows, channels, values, profile: self.profile.clone() }
    }

    /// The bytes of the file.
    pub fn encode(&self) -> Result<Vec<u8>, Cause> {
        let size = self.codebook.len() / self.dimensions();
        let across = self.across();
        let symbol = |block: usize| {
            let repeats = |back: usize| block >= back && self.indices[block - back] == self.indices[block];
            [1, across].into_iter().position(repeats).unwrap_or(self.indices[block] as usize + REPEATS)
        };
        let symbols: Vec<usize> = (0..self.indices.len()).map(symbol).collect();
        let mut counts = vec![0_u64; size + REPEATS];
        symbols.iter().for_each(|&symbol| counts[symbol] += 1);
        let most = counts.iter().copied().max().unwrap_or(1) as f64;
        // Each count is stored in a byte as its square root, which keeps rare symbols apart.
        let roots: Vec<u8> = counts.iter().map(|&count| ((count as f64 / most).sqrt() * 255.0).ceil() as u8).collect();
        let mut coder = Coder::new();
        coder.encode_iid_symbols_reverse(symbols, &model(&roots)?).map_err(Cause::write)?;

        let profile = self.profile.as_deref().unwrap_or_default();
        let mut differences = self.codebook.clone();
        // Each value is stored as its difference from the pixel before, which deflates better.
        for at in (self.channels..differences.len()).rev() {
            differences[at] = differences[at].wrapping_sub(differences[at - self.channels]);
        }
        let mut tables = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::best());
        tables.write_all(&[&differences, &roots, profile].concat())?;
        let tables = tables.finish()?;

        let fields =
            [self.columns, self.rows, self.channels, self.block[0], self.block[1], size, profile.len(), tables.len()];
        let mut bytes = MAGIC.to_vec();
        bytes.extend([VERSION].into_iter().chain(fields.map(|field| field as u32)).flat_map(u32::to_le_bytes));
        bytes.extend(tables);
        bytes.extend(coder.into_compressed().map_err(Cause::write)?.into_iter().flat_map(u32::to_le_bytes));
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        Ok(bytes)
    }

    /// Reads a file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        at(path, || Self::decode(&map(path)?))
    }

    /// Reads the bytes of a file of any version up to the current one.
    pub fn decode(bytes: &[u8]) -> Result<Self, Cause> {
        let Some(after_magic) = bytes.strip_prefix(MAGIC) else { refuse!("is not a .vq file") };
        let (header, rest) =
            after_magic.split_first_chunk::<36>().ok_or_else(|| Cause::damaged("it ends in its header"))?;
        let [version, columns, rows, channels, height, width, size, profile_len, tables_len] =
            std::array::from_fn(|field| u32::from_le_bytes(header.as_chunks().0[field]) as usize);
        if version > VERSION as usize {
            refuse!("has format version {version}, and this vqseg reads up to {VERSION}; upgrade vqseg");
        }
        let is_intact =
            |(_, checksum): &(&[u8], &[u8; 4])| crc32fast::hash(&bytes[..bytes.len() - 4]).to_le_bytes() == **checksum;
        let (body, _) =
            rest.split_last_chunk().filter(is_intact).ok_or_else(|| Cause::damaged("its checksum does not match"))?;
        let in_range =
            version == 1 && columns.min(rows) > 0 && matches!(channels, 1 | 3) && (1..=MAX_SIZE).contains(&size);
        if !in_range
            || ![height, width].iter().all(|side| (1..=MAX_BLOCK_SIDE).contains(side))
            || tables_len > body.len()
        {
            return Err(Cause::damaged("its header is out of range"));
        }
        memory::ensure(memory::product(&[rows, columns, 2 * channels + 4]), None)?;

        let values = size * height * width * channels;
        let (deflated, coded) = body.split_at(tables_len);
        let mut codebook = Vec::new();
        let expected = values + size + REPEATS + profile_len;
        flate2::read::DeflateDecoder::new(deflated)
            .take(expected as u64 + 1)
            .read_to_end(&mut codebook)
            .map_err(Cause::damaged)?;
        if codebook.len() != expected {
            return Err(Cause::damaged("its tables have the wrong size"));
        }
        let profile = codebook.split_off(expected - profile_len);
        let roots = codebook.split_off(values);
        (channels..values).for_each(|at| codebook[at] = codebook[at].wrapping_add(codebook[at - channels]));
        let indices = decode_indices(coded, &roots, rows.div_ceil(height), columns.div_ceil(width))?;
        Ok(Self {
            columns,
            rows,
            channels,
            block: [height, width],
            codebook,
            indices,
            profile: (profile_len > 0).then_some(profile),
        })
    }
}

fn decode_indices(coded: &[u8], roots: &[u8], down: usize, across: usize) -> Result<Vec<u32>, Cause> {
    let damaged = || Cause::damaged("its indices do not decode");
    let words: Vec<u32> = coded.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let mut coder = Coder::from_compressed(words).map_err(|_| damaged())?;
    let model = model(roots)?;
    let mut indices: Vec<u32> = Vec::new();
    for symbol in coder.decode_iid_symbols(down * across, &model) {
        let index = match symbol.map_err(|_| damaged())? {
            repeat @ 0..REPEATS => {
                let back = if repeat == 0 { 1 } else { across };
                *indices.get(indices.len().wrapping_sub(back)).ok_or_else(damaged)?
            }
            symbol => (symbol - REPEATS) as u32,
        };
        indices.push(index);
    }
    if coder.is_empty() { Ok(indices) } else { Err(damaged()) }
}

/// Probabilities in proportion to the squares of `roots`, in whole numbers so that every machine gets the same.
fn model(roots: &[u8]) -> Result<Model, Cause> {
    let squares = || roots.iter().map(|&root| u64::from(root).pow(2));
    let sum = squares().sum::<u64>().max(1);
    let spare = TOTAL - roots.len() as u64;
    let shares = squares().take(roots.len() - 1).map(|square| (1 + square * spare / sum) as u32);
    Model::from_nonzero_fixed_point_probabilities(shares, true)
        .map_err(|_| Cause::damaged("its probabilities do not add up"))
}
