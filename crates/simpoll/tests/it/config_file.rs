//! The config file, as editors save it.

use simpoll::Config;

#[test]
fn every_encoding_and_line_end_gives_the_same_config() {
    let text = "# 物联网卡\r\nlisten = '127.0.0.1:1'\r\ndata_dir = '数据'\r\n";
    let marked = format!("\u{feff}{text}");
    let files: [Vec<u8>; 5] = [
        text.into(),
        marked.clone().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        // GBK, which Chinese Windows calls ANSI.
        b"# \xce\xef\xc1\xaa\xcd\xf8\xbf\xa8\r\nlisten = '127.0.0.1:1'\r\ndata_dir = '\xca\xfd\xbe\xdd'".into(),
    ];
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("simpoll.toml");
    for file in files {
        std::fs::write(&path, file).unwrap();
        let config = Config::load(Some(&path)).unwrap();
        assert_eq!((&*config.listen, config.data_dir), ("127.0.0.1:1", folder.path().join("数据")));
    }
}
