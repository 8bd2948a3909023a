//! Fetching data that may not be committed.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use sha2::{Digest, Sha256};

#[derive(Deserialize)]
struct Manifest {
    file: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    path: String,
    sha256: String,
    url: Option<String>,
    derive: Option<Derivation>,
}

/// A grey PGM made from a colour picture.
#[derive(Deserialize)]
struct Derivation {
    from: String,
    band: Band,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Band {
    Luma,
    Green,
}

pub struct Store {
    entries: Vec<Entry>,
    folder: PathBuf,
    source: Option<PathBuf>,
}

fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Store {
    /// Files are kept in `folder`. They come from `source` if there is one, and else from their addresses.
    pub fn new(manifest: &str, folder: PathBuf, source: Option<PathBuf>) -> Result<Self> {
        Ok(Self { entries: toml::from_str::<Manifest>(manifest)?.file, folder, source })
    }

    /// Reports each file that cannot be had, and returns how many there are.
    pub fn fetch_all(&self) -> usize {
        self.entries
            .iter()
            .filter_map(|entry| self.fetch(&entry.path).err())
            .inspect(|error| eprintln!("{error:#}"))
            .count()
    }

    /// The path of a checked copy of a file.
    pub fn fetch(&self, name: &str) -> Result<PathBuf> {
        let entry = self
            .entries
            .iter()
            .find(|entry| entry.path == name)
            .with_context(|| format!("{name} is not in the manifest"))?;
        let path = self.folder.join(name);
        if fs::read(&path).is_ok_and(|bytes| sha256(&bytes) == entry.sha256) {
            return Ok(path);
        }
        let advice = || {
            format!(
                "{name} is missing. Put it at {}, or pass --from DIR, where DIR/{name} is that file",
                path.display()
            )
        };
        let bytes = self.obtain(entry).with_context(advice)?;
        ensure!(sha256(&bytes) == entry.sha256, "{name} has the SHA-256 {}, not {}", sha256(&bytes), entry.sha256);
        fs::create_dir_all(path.parent().unwrap_or(&self.folder))?;
        fs::write(&path, bytes)?;
        Ok(path)
    }

    fn obtain(&self, entry: &Entry) -> Result<Vec<u8>> {
        match (&entry.derive, &self.source, &entry.url) {
            (Some(derivation), ..) => self.derive(derivation),
            (_, Some(source), _) => Ok(fs::read(source.join(&entry.path))?),
            (.., Some(url)) => {
                // curl comes with every system, and a client of our own would add a minute to each first build.
                let options = ["--fail", "--location", "--silent", "--show-error", "--connect-timeout", "10", "--url"];
                let fetched = Command::new("curl").args(options).arg(url).output().context("could not start curl")?;
                ensure!(fetched.status.success(), "{url}: {}", String::from_utf8_lossy(&fetched.stderr).trim());
                Ok(fetched.stdout)
            }
            _ => bail!("it has no address"),
        }
    }

    fn derive(&self, Derivation { from, band }: &Derivation) -> Result<Vec<u8>> {
        let colour = vqseg_io::raster::read_bitmap(&self.fetch(from)?, drop)?;
        let grey = |pixel: &[u8]| match band {
            Band::Luma => {
                ((19595 * u32::from(pixel[0]) + 38470 * u32::from(pixel[1]) + 7471 * u32::from(pixel[2]) + 32768) >> 16)
                    as u8
            }
            Band::Green => pixel[1],
        };
        let header = format!("P5\n{} {}\n255\n", colour.columns, colour.rows);
        Ok(header.bytes().chain(colour.values.chunks_exact(colour.channels).map(grey)).collect())
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use super::*;

    const COLOUR: &[u8] = b"P6\n2 1\n255\n\xFF\x00\x00\x01\x02\x03";

    /// Answers one request on loopback, then closes.
    fn serve(body: &'static [u8]) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/file", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream).lines().take_while(|line| !line.as_ref().unwrap().is_empty()).for_each(drop);
            write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
            stream.write_all(body).unwrap();
        });
        url
    }

    fn store(url: &str, folder: &tempfile::TempDir, source: Option<PathBuf>) -> Store {
        let manifest = format!(
            "[[file]]\npath = 'a/colour.ppm'\nsha256 = '{}'\nurl = '{url}'\n\
             [[file]]\npath = 'grey.pgm'\nsha256 = '{}'\nderive = {{ from = 'a/colour.ppm', band = 'luma' }}",
            sha256(COLOUR),
            sha256(b"P5\n2 1\n255\n\x4C\x02"),
        );
        Store::new(&manifest, folder.path().into(), source).unwrap()
    }

    #[test]
    fn downloads_once_and_derives() {
        let folder = tempfile::tempdir().unwrap();
        let store = store(&serve(COLOUR), &folder, None);
        assert_eq!([store.fetch_all(), store.fetch_all()], [0, 0]);
        assert_eq!(fs::read(folder.path().join("a/colour.ppm")).unwrap(), COLOUR);

        let copy = tempfile::tempdir().unwrap();
        assert_eq!(self::store("", &copy, Some(folder.path().into())).fetch_all(), 0);
    }

    #[test]
    fn a_wrong_file_is_not_kept() {
        let folder = tempfile::tempdir().unwrap();
        let error = store(&serve(b"something else"), &folder, None).fetch("a/colour.ppm").unwrap_err();
        assert!(error.to_string().contains("SHA-256") && !folder.path().join("a").exists());
    }

    #[test]
    fn without_a_server_it_says_how_to_supply_the_file() {
        let closed = format!("http://{}/file", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap());
        let error = store(&closed, &tempfile::tempdir().unwrap(), None).fetch("a/colour.ppm").unwrap_err().to_string();
        assert!(error.starts_with("a/colour.ppm is missing") && error.contains("--from DIR"));
    }
}
