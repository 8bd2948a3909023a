use vqseg_io::table::{BLANKS, DecimalMark, Rows, Text};

fn cells(text: &str, separator: u8, width: usize) -> Vec<Vec<String>> {
    let rows = Rows::new(text.as_bytes(), separator, width);
    rows.map(|row| row.cells().map(|cell| String::from_utf8(cell.into()).unwrap()).collect()).collect()
}

#[test]
fn whatever_a_csv_writer_quotes_comes_back() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let separator = rng.choice(*b",;\t|").unwrap();
        let mut cell = || {
            let middle: String =
                (0..rng.usize(..5)).map(|_| char::from(rng.choice(*b"a1 ,;\t|\"\n").unwrap())).collect();
            format!("x{middle}y")
        };
        let table: Vec<Vec<String>> = (0..4).map(|_| vec![cell(), cell(), cell()]).collect();
        let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
        table.iter().for_each(|row| writer.write_record(row).unwrap());
        let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
        assert_eq!(cells(&text, separator, 3), table, "{text:?}");
    }
}

#[test]
fn typed_quotes_and_blanks_swallow_no_row() {
    assert_eq!(cells("1, \"a, b\" ,2,,\r\n\r\n", b',', 3), [["1", "a, b", "2"]]);
    assert_eq!(cells("\",1\n\",2\n", b',', 2), [["\"", "1"], ["\"", "2"]]);
    assert_eq!(cells("\"5 inch,1\n\"7 inch,2\nx,3", b',', 2), [["\"5 inch", "1"], ["\"7 inch", "2"], ["x", "3"]]);
    assert_eq!(cells("  \"a \t1\nb\" 2\n\"c d\"\t3", BLANKS, 2), [["\"a", "1"], ["b\"", "2"], ["c d", "3"]]);
}

#[test]
fn what_excel_saves_in_windows_1252_becomes_utf_8() {
    let folder = tempfile::tempdir().unwrap();
    for text in ["Alter;Größe\n31;1.200,50\u{a0}€\n", "Numéro;Âge;Coût\n1;2;£3\n", "Año;Niños\n1;2\n"] {
        std::fs::write(folder.path().join("table.csv"), encoding_rs::WINDOWS_1252.encode(text).0).unwrap();
        assert_eq!(String::from_utf8_lossy(Text::open(&folder.path().join("table.csv")).unwrap().head()), text);
    }
    assert_eq!(DecimalMark::Comma.number("1.200,50\u{a0}€".as_bytes()), Some(1200.5));
}
