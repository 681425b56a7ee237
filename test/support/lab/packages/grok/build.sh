# The package's own install script would unpack the program into this machine's home.
set -eu
mkdir path
node -e 'fs.writeFileSync("path/grok", zlib.brotliDecompressSync(fs.readFileSync(0)), { mode: 0o755 })' \
  <"node_modules/@xai-official/grok-linux-$(node -p process.arch)/bin/grok.br"
