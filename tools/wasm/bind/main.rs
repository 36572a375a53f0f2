//! Usage: bind WASM_FILE FOLDER

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let (input, folder) = args.next().zip(args.next()).ok_or("give WASM_FILE FOLDER")?;
    Ok(wasm_bindgen_cli_support::Bindgen::new().input_path(input).nodejs(true)?.generate(folder)?)
}
