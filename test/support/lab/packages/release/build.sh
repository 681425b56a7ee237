#!/bin/bash
# Builds the released commit, which install.sh has put in source/, with the libraries of its own lock file.
set -euo pipefail
cd source
npm ci --ignore-scripts --no-audit --no-fund --loglevel error
node build.mjs
# Compiling SQLite takes minutes, so the checkout's is used, at the path where a lab machine sees it.
ln -s /opt/mooring/node_modules/better-sqlite3/build node_modules/better-sqlite3/build
install -D /dev/stdin ../bin/mooring <<END
#!/bin/sh
exec node $PWD/dist/mooring.cjs "\$@"
END
