use image::{ImageEncoder, Rgba, RgbaImage};

use crate::scratch::Scratch;

fn open(scratch: &Scratch, name: &str) -> RgbaImage {
    image::open(scratch.path(name)).unwrap().into_rgba8()
}

fn squared_error(a: &RgbaImage, b: &RgbaImage) -> f64 {
    assert_eq!(a.dimensions(), b.dimensions());
    a.iter().zip(b.iter()).map(|(a, b)| f64::from(a.abs_diff(*b)).powi(2)).sum::<f64>()
        / f64::from(3 * a.width() * a.height())
}

#[test]
fn compression_reports_what_the_file_holds() {
    let scratch = Scratch::new();
    for (name, block) in [("cat.png", "4x4"), ("camera.png", "3x5")] {
        let summary = scratch.json(&format!("compress {name} --block {block} -k 100 --effort fast -o out.vq"));
        scratch.json("decompress out.vq -o back.png");
        let original = open(&scratch, name);
        let psnr = 10.0 * (255.0 * 255.0 / squared_error(&original, &open(&scratch, "back.png"))).log10();
        assert!((summary["psnr"].as_f64().unwrap() - psnr).abs() < 1e-9 && psnr > 26.0);
        assert_eq!(
            summary["bits_per_pixel"],
            8.0 * scratch.read("out.vq").len() as f64 / f64::from(original.width() * original.height())
        );
    }
}

#[test]
fn few_colours_are_kept_exactly() {
    let scratch = Scratch::new();
    for colours in [1, 2, 3, 13, 200] {
        let colour =
            |index: u32| Rgba([index as u8, (index * 7) as u8, 99, if index % 3 == 1 { index as u8 } else { 255 }]);
        let picture = RgbaImage::from_fn(37, 11, |x, y| colour((x + 37 * y) % colours));
        picture.save(scratch.path("in.png")).unwrap();
        assert_eq!(scratch.json("palette in.png --dither -o out.png")["size"], colours);
        assert!(open(&scratch, "out.png") == picture);
    }
}

#[test]
fn clear_stays_clear_and_opaque_stays_opaque() {
    let scratch = Scratch::new();
    let mut picture = open(&scratch, "cat.png");
    picture.enumerate_pixels_mut().for_each(|(x, _, pixel)| pixel[3] = x.saturating_sub(50).min(255) as u8);
    picture.save(scratch.path("in.png")).unwrap();
    for options in ["-k 3", "-k 32 --dither"] {
        scratch.json(&format!("palette in.png {options} -o out.png"));
        let is_kept = |(old, new): (&Rgba<u8>, &Rgba<u8>)| old[3] == new[3] || (1..255).contains(&old[3]);
        assert!(picture.pixels().zip(open(&scratch, "out.png").pixels()).all(is_kept));
    }
    scratch.refuses("palette in.png -k 2 -o two.png", "3 or more");
    scratch.refuses("compress in.png -o out.vq", "transparency");
}

#[test]
fn several_palettes_in_one_run_and_dithering_keeps_the_local_mean() {
    let scratch = Scratch::new();
    std::fs::create_dir(scratch.path("small")).unwrap();
    let summary = scratch.json("palette cat.png camera.png -k 8 -o small");
    assert_eq!(summary["files"][0]["mse"], squared_error(&open(&scratch, "cat.png"), &open(&scratch, "small/cat.png")));
    scratch.json("palette camera.png -k 8 --dither -o dithered.png");
    let blurred = |name: &str| image::imageops::thumbnail(&open(&scratch, name), 64, 64);
    let off = |name: &str| squared_error(&blurred("camera.png"), &blurred(name));
    assert!(off("dithered.png") < 0.5 * off("small/camera.png"));
    scratch.refuses("palette cat.png -o . -f", "inputs are never replaced");
}

#[test]
fn a_phone_photo_is_upright_and_keeps_its_profile() {
    let (scratch, mut bytes) = (Scratch::new(), Vec::new());
    let profile = [&[0; 16][..], b"RGB ", &[7; 200]].concat();
    let mut encoder = image::codecs::jpeg::JpegEncoder::new(&mut bytes);
    encoder.set_exif_metadata(b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0".into()).unwrap();
    encoder.set_icc_profile(profile.clone()).unwrap();
    encoder.encode_image(&image::RgbImage::from_fn(32, 16, |x, _| [if x < 16 { 0 } else { 255 }; 3].into())).unwrap();
    scratch.write("phone.JPG", bytes);

    scratch.json("segment phone.JPG -n 2 -o labels.npy");
    assert_eq!(
        scratch.load::<u32, ndarray::Ix2>("labels.npy"),
        ndarray::Array2::from_shape_fn((32, 16), |(row, _)| 1 + row as u32 / 16)
    );
    scratch.json("palette phone.JPG -o out.png");
    let reader = png::Decoder::new(std::io::Cursor::new(scratch.read("out.png"))).read_info().unwrap();
    assert_eq!((reader.info().size(), reader.info().icc_profile.as_deref()), ((16, 32), Some(&profile[..])));
}

#[test]
fn a_dim_sixteen_bit_scene_is_stretched() {
    let scratch = Scratch::new();
    scratch.save("dim.npy", &ndarray::Array2::from_shape_fn((20, 20), |(_, column)| 1000 + column as u16));
    scratch.json("segment dim.npy -n 20 --style means -o out.png");
    let drawn = open(&scratch, "out.png");
    assert_eq!([0, 19].map(|x| drawn.get_pixel(x, 5)[0]), [0, 255]);
}

#[test]
fn dithering_leaves_a_colour_of_the_palette_as_it_is() {
    let scratch = Scratch::new();
    let cat = open(&scratch, "cat.png");
    let page = RgbaImage::from_fn(700, 500, |x, y| match cat.get_pixel_checked(x, y) {
        Some(&pixel) => pixel,
        None if x < 600 => Rgba([(240 + x % 15) as u8, (240 + x % 15) as u8, (240 + x % 15) as u8, 255]),
        None => Rgba([255; 4]),
    });
    page.save(scratch.path("page.png")).unwrap();
    scratch.json("palette page.png --dither -o out.png");
    let dithered = open(&scratch, "out.png");
    assert!(dithered.enumerate_pixels().all(|(x, _, pixel)| x < 600 || *pixel == Rgba([255; 4])));
}
