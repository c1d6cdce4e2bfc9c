//! An image in memory, and the arithmetic on it.

use std::io::Cursor;

use png::{ColorType, Decoder, Encoder, EncodingError, Transformations};

pub const LONGEST_SIDE: usize = 4096;

pub struct Pixels {
    pub width: usize,
    pub height: usize,
    /// Red, green, blue and opacity, row by row.
    dots: Vec<[u8; 4]>,
}

impl Pixels {
    pub fn decode(file: &[u8]) -> Option<Self> {
        let mut decoder = Decoder::new(Cursor::new(file));
        decoder.set_transformations(Transformations::normalize_to_color8());
        let mut reader = decoder.read_info().ok()?;
        // A small file can claim any size.
        if reader.info().width.max(reader.info().height) as usize > LONGEST_SIDE {
            return None;
        }
        let mut samples = vec![0; reader.output_buffer_size()?];
        let frame = reader.next_frame(&mut samples).ok()?;
        let dots = samples[..frame.buffer_size()].chunks_exact(frame.color_type.samples());
        let dots = dots.map(|dot| match *dot {
            [grey] => Some([grey, grey, grey, 255]),
            [grey, opacity] => Some([grey, grey, grey, opacity]),
            [red, green, blue] => Some([red, green, blue, 255]),
            _ => dot.try_into().ok(),
        });
        Some(Self {
            width: frame.width as usize,
            height: frame.height as usize,
            dots: dots.collect::<Option<_>>()?,
        })
    }

    pub fn encode(&self) -> Result<Vec<u8>, EncodingError> {
        let mut file = Vec::new();
        let mut encoder = Encoder::new(&mut file, self.width as u32, self.height as u32);
        encoder.set_color(ColorType::Rgba);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.dots.as_flattened())?;
        writer.finish()?;
        Ok(file)
    }

    /// Each new dot is the mean of those that it covers.
    pub fn resized(&self, width: usize, height: usize) -> Self {
        let covered = |at: usize, new: usize, old: usize| {
            let start = at * old / new;
            start..((at + 1) * old / new).max(start + 1)
        };
        let dots = (0..width * height).map(|index| {
            let columns = covered(index % width, width, self.width);
            let rows = covered(index / width, height, self.height);
            let count = (columns.len() * rows.len()) as u64;
            let dots = rows.flat_map(|row| &self.dots[row * self.width..][columns.clone()]);
            mix(dots.map(|dot| (*dot, dot[3].into())), count)
        });
        Self {
            width,
            height,
            dots: dots.collect(),
        }
    }

    /// This image with `top` drawn on it. What sticks out is cut off.
    pub fn under(mut self, top: &Self, x: usize, y: usize) -> Self {
        let rows = self.dots.chunks_mut(self.width).skip(y);
        for (row, above) in rows.zip(top.dots.chunks(top.width)) {
            for (dot, over) in row.iter_mut().skip(x).zip(above) {
                let cover = u64::from(over[3]);
                let left = u64::from(dot[3]) * (255 - cover);
                *dot = mix([(*over, cover * 255), (*dot, left)].into_iter(), 255);
            }
        }
        self
    }
}

/// The weighted mean of the colours. Its opacity is the sum of the weights over `whole`.
fn mix(dots: impl Iterator<Item = ([u8; 4], u64)>, whole: u64) -> [u8; 4] {
    let (mut sums, mut weights) = ([0; 3], 0);
    for (dot, weight) in dots {
        for (sum, sample) in sums.iter_mut().zip(dot) {
            *sum += u64::from(sample) * weight;
        }
        weights += weight;
    }
    let [red, green, blue] = sums.map(|sum| (sum / weights.max(1)) as u8);
    [red, green, blue, (weights / whole) as u8]
}
