//! Names for the bands of a scene that has one file a band.

use vqseg_io::gdal::is_special_name;
use vqseg_io::raster::Raster;

/// Gives each unnamed band the words of its file's name that tell it from the others, such as `B04`.
pub(super) fn name_after_files(files: &mut [Raster]) {
    let words_of = |file: &Raster| -> Vec<String> {
        // A variable of a container is named last, as in NETCDF:"scene.nc":red.
        let name = if is_special_name(&file.path) && !file.path.to_string_lossy().contains("//") {
            file.path.to_string_lossy().rsplit(':').next().unwrap_or_default().to_owned()
        } else {
            file.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
        };
        name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).map(Into::into).collect()
    };
    let all: Vec<Vec<String>> = files.iter().map(words_of).collect();
    for (file, words) in files.iter_mut().zip(&all) {
        if let [band] = &mut file.description.bands[..]
            && band.name.is_empty()
        {
            let telling = words.iter().filter(|word| !all.iter().all(|others| others.contains(word)));
            band.name = telling.cloned().collect::<Vec<_>>().join("_");
        }
    }
}
